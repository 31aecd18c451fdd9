// The planners on their own.
#include "bindings.h"
#include "knr/planners/ddp.h"
#include "knr/planners/trajectory.h"

namespace knr::python {

void BindPlanner(py::module_& module) {
  using Pointer = std::shared_ptr<Planner>;
  using Held = Guarded<Pointer>;
  py::class_<Held>(module, "Planner")
      .def(py::init([](const Space& controls, const Settings& settings, int threads) {
        return Held(MakePlanner(controls, WithSettings("planner", PlannerOptions(), settings)),
                    threads);
      }))
      .def("reset",
           [](Held& self, std::uint64_t seed) {
             self.Run([&](const Pointer& planner) { planner->Reset(seed); });
           })
      .def("plan", [](Held& self, const Dynamics& dynamics, const Cost& cost, const Vector& state,
                      int time, std::optional<int> end) {
        PlanSummary summary;
        Trajectory path;
        std::vector<Matrix> gains;
        self.Run([&](const Pointer& planner) {
          summary = planner->Plan(dynamics, cost, state, time, end.value_or(Planner::kNoEnd));
          path = Simulate(dynamics, cost, state, planner->controls(), time);
          const auto* ddp = dynamic_cast<const Ddp*>(planner.get());
          for (int t = 0; ddp && t < path.controls.rows(); ++t) gains.emplace_back(ddp->gain(t));
        });
        py::list arrays;
        for (const Matrix& gain : gains) arrays.append(ToArray(gain));
        return py::make_tuple(ToArray(path.controls), ToArray(path.states), -path.cost,
                              ToString(summary.status), summary.iterations, arrays);
      });
}

}  // namespace knr::python
