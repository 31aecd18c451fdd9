// Problems and tasks: the built-in ones, and those that are written in Python.
#include "bindings.h"
#include "core/require.h"
#include "knr/core/tracking.h"
#include "knr/experiment/registry.h"

namespace knr::python {
namespace {

// A Python object with reset(seed, episode) and step(control), which deal in flat arrays.
class PythonEnvironment final : public Environment {
 public:
  PythonEnvironment(const Problem& problem, const py::object& stepper)
      : Environment(problem), stepper_(Hold(stepper)), size_(problem.observations.size()) {}

 private:
  Start Begin(std::uint64_t seed, int episode) override {
    const py::gil_scoped_acquire locked;
    Start start{ToVector(stepper_->attr("reset")(seed, episode))};
    RequireFinite("observation", start.state, size_);
    return start;
  }

  Result Advance(VectorRef control, VectorRef next) override {
    const py::gil_scoped_acquire locked;
    const auto [applied, observation, reward, terminated, truncated] =
        stepper_->attr("step")(ToArray(control))
            .cast<std::tuple<Array, Array, double, bool, bool>>();
    RequireFinite("next observation", Values(observation), size_);
    Copy(Values(applied).first(control.size()), control);
    Copy(Values(observation), next);
    return {reward, terminated, truncated};
  }

  std::shared_ptr<py::object> stepper_;
  int size_;
};

Problem::Policy ToPolicy(const py::function& policy) {
  return [held = Hold(policy)](ConstVectorRef observation) {
    const py::gil_scoped_acquire locked;
    return ToVector((*held)(ToArray(observation)));
  };
}

void BindProblem(py::module_& module) {
  py::class_<Problem>(module, "Problem")
      .def(py::init([](const Space& observations, const Space& controls) {
        return Problem{observations, controls, nullptr};
      }))
      .def("copy", [](const Problem& self) { return self; })
      .def_readwrite("observations", &Problem::observations)
      .def_readwrite("controls", &Problem::controls)
      .def_property(
          "cost", [](const Problem& self) { return Mutable(self.cost); },
          [](Problem& self, const std::shared_ptr<Cost>& cost) { self.cost = cost; })
      .def_readwrite("steps", &Problem::steps)
      .def_readwrite("horizon", &Problem::horizon)
      .def_readwrite("prior", &Problem::prior)
      .def_readwrite("max_change", &Problem::max_change)
      .def_readwrite("period", &Problem::period)
      .def_property(
          "limits",
          [](const Problem& self) { return std::pair{self.limits.lower, self.limits.upper}; },
          [](Problem& self, const std::pair<Vector, Vector>& sides) {
            std::tie(self.limits.lower, self.limits.upper) = sides;
          })
      .def("set_constraint",
           [](Problem& self, const std::shared_ptr<FeatureMap>& map) {
             self.limits.constraint = map;
           })
      .def(
          "set_initial_policy",
          [](Problem& self, const py::function& policy) { self.initial_policy = ToPolicy(policy); })
      .def("set_fallback",
           [](Problem& self, const py::function& policy) { self.fallback = ToPolicy(policy); })
      .def("copy_fallback",
           [](const Problem& self) -> py::object {
             if (!self.fallback) return py::none();
             return py::cpp_function(
                 [law = self.fallback, size = self.observations.size()](const Array& x) {
                   RequireFinite("observation", Values(x), size);
                   return ToArray(law(Values(x)));
                 });
           })
      .def_property(
          "reference",
          [](const Problem& self) -> std::optional<Array> {
            const auto* tracking = dynamic_cast<const TrackingCost*>(self.cost.get());
            return tracking ? std::optional(ToArray(tracking->reference())) : std::nullopt;
          },
          [](Problem& self, const Array& rows) {
            const auto* tracking = dynamic_cast<const TrackingCost*>(self.cost.get());
            self.cost = Tracking(tracking ? tracking->inner() : self.cost, Matrix(Rows(rows)));
          });
}

}  // namespace

void BindTasks(py::module_& module) {
  BindProblem(module);
  py::class_<Task>(module, "Task")
      .def(py::init([](const std::string& name, const Settings& settings, std::uint64_t seed) {
        TaskChoice choice(Registry(), name);
        Fields fields;
        choice.List(fields);
        fields.Set(settings);
        return choice.Make(seed);
      }))
      .def(py::init([](const Problem& problem) { return Task{problem, nullptr, nullptr}; }))
      .def("copy", [](const Task& self) { return self; })
      .def_readwrite("problem", &Task::problem)
      .def_readwrite("state_noise", &Task::state_noise)
      .def_readwrite("sensor_noise", &Task::sensor_noise)
      .def_property(
          "dynamics", [](const Task& self) { return Mutable(self.dynamics); },
          [](Task& self, const std::shared_ptr<Dynamics>& dynamics) { self.dynamics = dynamics; })
      .def("set_start",
           [](Task& self, const py::function& start) {
             self.start = [held = Hold(start)](Random& random) {
               const py::gil_scoped_acquire locked;
               return ToVector((*held)(random.Bits()));
             };
           })
      .def("set_environment", [](Task& self, const py::function& make_stepper) {
        self.environment = [held = Hold(make_stepper)](const Problem& problem) {
          const py::gil_scoped_acquire locked;
          return std::make_unique<PythonEnvironment>(problem, (*held)());
        };
      });
  py::class_<Simulation>(module, "Simulation")
      .def(py::init<const Task&, std::uint64_t, int>(), py::keep_alive<1, 2>())
      .def("observation", [](const Simulation& self) { return ToArray(self.observation()); })
      .def("step", [](Simulation& self, const Array& control) {
        self.Step(Values(control));
        return py::make_tuple(self.record().rewards.back(), self.record().terminated, self.done());
      });
}

}  // namespace knr::python
