// The registry, and the parts that Python adds to it: rules, controllers, planners and tasks.
#include "bindings.h"
#include "core/require.h"
#include "knr/agent/explorer.h"
#include "knr/experiment/registry.h"
#include "knr/planners/rollouts.h"

namespace knr::python {
namespace {

// A Python object with begin_episode, act and observe, which deal in flat arrays.
class PythonController final : public Controller {
 public:
  explicit PythonController(std::shared_ptr<py::object> object) : object_(std::move(object)) {}

  void BeginEpisode(const EpisodeStart&) override {
    const py::gil_scoped_acquire locked;
    object_->attr("begin_episode")();
  }
  Vector Act(ConstVectorRef observation) override {
    const py::gil_scoped_acquire locked;
    return ToVector(object_->attr("act")(ToArray(observation)));
  }
  void Observe(const Transition& step) override {
    const py::gil_scoped_acquire locked;
    object_->attr("observe")(ToArray(step.x), ToArray(step.u), step.reward, ToArray(step.next),
                             step.terminated);
  }

 private:
  std::shared_ptr<py::object> object_;
};

// improve(plan, lower, upper, seed, costs) returns a better plan, where costs(candidates) rolls out
// a row of controls for each candidate.
class PythonPlanner final : public Planner {
 public:
  PythonPlanner(const Space& controls, const PlannerOptions& options,
                std::shared_ptr<py::function> improve)
      : Planner(controls, options), improve_(std::move(improve)) {}

  PlanSummary Improve(const PlanQuery& query, MatrixRef plan) override {
    const py::gil_scoped_acquire locked;
    PlanSummary summary{.iterations = 1};
    // Python may keep the function after the query has gone.
    const auto alive = std::make_shared<bool>();
    const py::cpp_function costs([&, watch = std::weak_ptr(alive)](const Array& candidates) {
      Require(!watch.expired(), "a query's `returns` works only while the planner is being asked");
      const Vector& found = RollOut(query, plan.rows, Rows(candidates));
      summary.cost = std::min(summary.cost, std::ranges::min(found));
      return ToArray(found);
    });
    const Array better = (*improve_)(ToArray(plan), ToArray(space().lower), ToArray(space().upper),
                                     query.seed, costs);
    Require(better.size() == py::ssize_t{plan.rows} * plan.cols,
            "the planner must return a plan of the shape ({}, {})", plan.rows, plan.cols);
    Copy({better.data(), plan.rows, plan.cols}, plan);
    return summary;
  }

 private:
  const Vector& RollOut(const PlanQuery& query, int horizon, ConstMatrixRef candidates) {
    const int m = space().size();
    Require(candidates.rows > 0 && candidates.cols == horizon * m,
            "candidates must have the shape (count, {}, {})", horizon, m);
    Matrix inside(candidates);
    const py::gil_scoped_release unlocked;
    if (!rollouts_ || rollouts_->samples() != inside.rows())
      rollouts_.emplace(inside.rows(), options().horizon, m);
    rollouts_->Run(query, horizon, [&](int tile, Tile* controls, Scratch&) {
      std::fill_n(controls, inside.cols(), Tile(0));
      for (int k = 0; k < std::min(kTileSize, inside.rows() - tile * kTileSize); ++k) {
        const VectorRef row = inside[tile * kTileSize + k];
        for (int first = 0; first < inside.cols(); first += m)
          space().Project(row.subspan(first, m));
        WriteSample(row, k, {controls, 0, kTileSize});
      }
    });
    return rollouts_->costs();
  }

  std::shared_ptr<py::function> improve_;
  std::optional<Rollouts> rollouts_;
};

// A ValueError in Python is bad input to the command too.
Task CallForTask(const py::function& make, const auto& argument) {
  const py::gil_scoped_acquire locked;
  try {
    return make(argument).template cast<Task>();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    throw UnknownName(py::str(error.value()));
  }
}

}  // namespace

void BindPlugins(py::module_& module) {
  py::class_<Registry>(module, "Registry")
      .def(py::init<>())
      .def("add_rule",
           [](Registry& self, const std::string& name, const py::function& rule) {
             self.AddExplorer(
                 name, ExploreBy([held = Hold(rule)](const Posterior& posterior, Random& random) {
                   Guarded<Posterior> copy(posterior, 0);  // the rule may keep it
                   const py::gil_scoped_acquire locked;
                   const Array weights = (*held)(std::move(copy), random.Bits());
                   return Matrix(Rows(weights));
                 }));
           })
      .def("add_controller",
           [](Registry& self, const std::string& name, const py::object& controller) {
             self.AddController(name, [held = Hold(controller)](const auto&...) {
               return std::make_unique<PythonController>(held);
             });
           })
      .def("add_planner",
           [](Registry& self, const std::string& name, const py::function& improve) {
             self.AddPlanner(name, [held = Hold(improve)](const Space& controls,
                                                          const PlannerOptions& options) {
               return std::make_unique<PythonPlanner>(controls, options, held);
             });
           })
      .def("add_task_family",
           [](Registry& self, const std::string& prefix, const py::function& make) {
             self.AddTaskFamily(prefix, [held = Hold(make)](const std::string& name) {
               return CallForTask(*held, name);
             });
           })
      .def("set_task",
           [](Registry& self, const std::string& name, const Task& task) {
             self.ReplaceTask(name, {"", [task] {
                                       return Registry::TaskMaker{
                                           [](Fields&) {}, [task](std::uint64_t) { return task; }};
                                     }});
           })
      // The task keeps its name and its options, and change(task) returns what takes its place.
      .def("change_task", [](Registry& self, const std::string& name, const py::function& change) {
        self.ReplaceTask(name, {"", [before = self, name, held = Hold(change)] {
                                  Registry::TaskMaker maker = before.MakeTask(name);
                                  maker.make = [make = maker.make, held](std::uint64_t seed) {
                                    Task task = make(seed);
                                    const py::gil_scoped_acquire locked;
                                    return (*held)(std::move(task)).cast<Task>();
                                  };
                                  return maker;
                                }});
      });
}

}  // namespace knr::python
