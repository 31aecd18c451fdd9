// Agents, planners and the built-in tasks.
#include "bindings.h"
#include "knr/experiment/recorder.h"
#include "knr/experiment/registry.h"
#include "knr/planners/ddp.h"

namespace knr::python {
namespace {

using HeldAgent = Guarded<Agent>;

Problem MakeProblem(const Space& observations, const Space& controls,
                    const std::shared_ptr<Cost>& cost, int steps, const Prior& prior,
                    const Vector& max_change, const std::optional<py::function>& policy) {
  Problem problem{observations, controls, cost, steps, 0, prior, max_change};
  if (!policy) return problem;
  problem.initial_policy = [held = Hold(*policy)](ConstVectorRef observation) {
    const py::gil_scoped_acquire locked;
    const Array control = (*held)(ToArray(observation));
    return Vector(control.data(), control.data() + control.size());
  };
  return problem;
}

void BindAgent(py::module_& module) {
  py::class_<Problem>(module, "Problem").def(py::init(&MakeProblem));
  py::class_<HeldAgent>(module, "Agent")
      .def(py::init([](const Problem& problem, const Settings& settings, int threads) {
        return HeldAgent(Agent(problem, WithSettings("", AgentOptions(), settings)), threads);
      }))
      .def(py::init([](const Record& record, const Problem& code, int threads) {
        return HeldAgent(Agent::Load(record, code), threads);
      }))
      .def("begin_episode",
           [](HeldAgent& self, const std::shared_ptr<Cost>& cost) {
             self.Run([&](Agent& agent) { agent.BeginEpisode(cost); });
           })
      .def("end_episode",
           [](HeldAgent& self) { self.Run([](Agent& agent) { agent.EndEpisode(); }); })
      .def("refine", [](HeldAgent& self) { self.Run([](Agent& agent) { agent.Refine(); }); })
      .def("act",
           [](HeldAgent& self, const Array& observation, double budget) {
             return ToArray(ConstVectorRef(self.Get(
                 [&, x = Values(observation)](Agent& agent) { return agent.Act(x, budget); })));
           })
      .def("observe",
           [](HeldAgent& self, const Array& x, const Array& u, const Array& next, double reward,
              bool terminated) {
             self.Run([&, x = Values(x), u = Values(u), next = Values(next)](Agent& agent) {
               agent.Observe(x, u, next, {reward, terminated});
             });
           })
      .def("add_episode",
           [](HeldAgent& self, const Array& x, const Array& u, const Array& rewards,
              bool terminated) {
             self.Run([&, x = Rows(x), u = Rows(u), r = Values(rewards)](Agent& agent) {
               agent.AddEpisode(x, u, r, terminated);
             });
           })
      .def("set_model",
           [](HeldAgent& self, Guarded<Model>& source) {
             Model model = source.Get([](const Model& held) { return held; });
             self.Run([&](Agent& agent) { agent.SetModel(std::move(model)); });
           })
      .def("model",
           [](HeldAgent& self) {
             return Guarded<Model>(self.Get([](const Agent& agent) { return agent.model(); }), 0);
           })
      .def("mean_cost",
           [](HeldAgent& self) {
             return std::const_pointer_cast<Cost>(
                 self.Get([](const Agent& agent) { return agent.MeanCost(); }));
           })
      .def("settings",
           [](HeldAgent& self) {
             AgentOptions options = self.Get([](const Agent& agent) { return agent.options(); });
             return FieldsOf("", options).Get();
           })
      .def("record", [](HeldAgent& self) {
        return self.Get([](const Agent& agent) { return agent.Save(); });
      });

  py::class_<Recorder>(module, "Recorder")
      .def(py::init(
          [](const std::filesystem::path& folder, const std::string& name, HeldAgent& held) {
            return held.Get([&](const Agent& agent) {
              return std::make_unique<Recorder>(folder, name, agent);
            });
          }))
      .def("add",
           [](Recorder& self, HeldAgent& held, const Array& x, const Array& u,
              const Vector& rewards, double seconds, double oracle) {
             const Episode episode{Matrix(Rows(x)), Matrix(Rows(u)), rewards};
             held.Run([&](const Agent& agent) { self.Add(agent, episode, seconds, oracle); });
           })
      .def("finish", [](Recorder& self, HeldAgent& held) {
        held.Run([&](const Agent& agent) { self.Finish(agent); });
      });
}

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
      .def("step",
           [](Held& self, const Dynamics& dynamics, const Cost& cost, const Vector& state, int time,
              int end) {
             return ToArray(ConstVectorRef(self.Get([&](const Pointer& planner) {
               planner->Plan(dynamics, cost, state, time, end);
               return Matrix(planner->controls().Rows(0, 1)).values();
             })));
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

void BindTasks(py::module_& module) {
  py::class_<Task>(module, "Task")
      .def(py::init([](const std::string& name, const Settings& settings, std::uint64_t seed) {
        TaskChoice choice(Registry(), name);
        Fields fields;
        choice.List(fields);
        fields.Set(settings);
        return choice.Make(seed);
      }))
      .def_property_readonly("observations",
                             [](const Task& task) { return task.problem.observations; })
      .def_property_readonly("controls", [](const Task& task) { return task.problem.controls; })
      .def_property_readonly("steps", [](const Task& task) { return task.problem.steps; })
      .def_property_readonly(
          "dynamics",
          [](const Task& task) { return std::const_pointer_cast<Dynamics>(task.dynamics); })
      .def_property_readonly("cost", [](const Task& task) {
        return std::const_pointer_cast<Cost>(task.problem.cost);
      });
  py::class_<Simulation>(module, "Simulation")
      .def(py::init<const Task&, std::uint64_t, int>(), py::keep_alive<1, 2>())
      .def("observation", [](const Simulation& self) { return ToArray(self.observation()); })
      .def("step", [](Simulation& self, const Array& control) {
        self.Step(Values(control));
        return py::make_tuple(self.record().rewards.back(), self.record().terminated, self.done());
      });
}

}  // namespace

void BindControl(py::module_& module) {
  BindAgent(module);
  BindPlanner(module);
  BindTasks(module);
}

}  // namespace knr::python
