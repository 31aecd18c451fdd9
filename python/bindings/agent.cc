// The built-in controllers, by ask and tell.
#include "knr/agent/agent.h"

#include "bindings.h"
#include "knr/agent/tabular_agent.h"
#include "knr/experiment/episodes.h"
#include "knr/experiment/recorder.h"
#include "knr/experiment/registry.h"

namespace knr::python {
namespace {

using Pointer = std::shared_ptr<Controller>;

// An agent waits for its own thread as it ends, and that thread may be waiting for the GIL.
Pointer EndsUnlocked(Pointer controller) {
  Controller* const plain = controller.get();
  return {plain, [owner = std::move(controller)](Controller*) mutable {
            std::optional<py::gil_scoped_release> unlocked;
            if (PyGILState_Check() != 0) unlocked.emplace();
            owner = nullptr;
          }};
}

Agent& AsAgent(const Pointer& controller, const char* wanted) {
  if (auto* agent = dynamic_cast<Agent*>(controller.get())) return *agent;
  throw Error(std::string("this agent has no ") + wanted +
              ": it keeps a table of a finite system, or an ensemble");
}

// Calls work(agent) on an Agent or a TabularAgent.
auto WithEither(HeldController& held, const char* wanted, const auto& work) {
  return held.Get([&](const Pointer& controller) {
    auto* table = dynamic_cast<TabularAgent*>(controller.get());
    return table ? work(*table) : work(AsAgent(controller, wanted));
  });
}

Pointer MakeController(const Registry& registry, const Problem& problem, const Settings& settings) {
  std::string name =
      settings.contains("agent.name") ? ToString(settings.at("agent.name")) : "thompson";
  const Registry::ControllerMaker maker = registry.MakeController(name);
  AgentOptions options;
  Fields fields;
  fields.Add("agent.name", name, "");
  maker.list(fields);
  options.ListAllButName(fields);
  fields.Set(settings);
  return maker.make(problem, options, registry.planner(options.planner.name));
}

// `explorer` has agent.name and its options, unless the explorer is one that AgentOptions knows.
Pointer Load(const Registry& registry, const Record& record, const Problem& code,
             const Settings& explorer) {
  if (TabularAgent::IsSavedIn(record))
    return std::make_shared<TabularAgent>(TabularAgent::Load(record, code));
  ExplorerFactory make_explorer;
  if (!explorer.empty()) {
    const Problem blank{Space::Unbounded(1), Space::Unbounded(1), nullptr};
    make_explorer =
        AsAgent(MakeController(registry, blank, explorer), "explorer").options().explorer;
  }
  const std::string planner = ToString(record.GetSettings("options")["planner.name"]);
  return std::make_shared<Agent>(
      Agent::Load(record, code, registry.planner(planner), make_explorer));
}

void BindLoop(py::class_<HeldController>& agent) {
  agent
      .def("begin_episode",
           [](HeldController& self, const std::shared_ptr<Cost>& cost, int episode) {
             self.Run([&](const Pointer& held) {
               auto* agent = dynamic_cast<Agent*>(held.get());
               agent ? agent->BeginEpisode(cost)
                     : held->BeginEpisode({.episode = episode, .cost = cost});
             });
           })
      .def("refine",
           [](HeldController& self) { self.Run([](const Pointer& held) { held->Refine(); }); })
      .def("act",
           [](HeldController& self, const Array& observation, double budget) {
             return ToArray(self.Get([&, x = Values(observation)](const Pointer& held) {
               auto* agent = dynamic_cast<Agent*>(held.get());
               return agent ? agent->Act(x, budget) : held->Act(x);
             }));
           })
      .def("observe",
           [](HeldController& self, const Array& x, const Array& u, const Array& next,
              double reward, bool terminated) {
             const Transition step{Values(x), Values(u), Values(next), 0, reward, terminated};
             self.Run([&](const Pointer& held) { held->Observe(step); });
           })
      .def("add_episode",
           [](HeldController& self, const Array& x, const Array& u, const Array& rewards,
              bool terminated) {
             self.Run([&, x = Rows(x), u = Rows(u), r = Values(rewards)](const Pointer& held) {
               if (auto* agent = dynamic_cast<Agent*>(held.get()))
                 return agent->AddEpisode(x, u, r, terminated);
               if (x.rows != u.rows + 1 || (!r.empty() && std::ssize(r) != u.rows)) {
                 throw Error(
                     "there must be one observation more than there are actions and rewards");
               }
               for (int t = 0; t < u.rows; ++t) {
                 held->Observe({x[t], u[t], x[t + 1], t, r.empty() ? std::nan("") : r[t],
                                terminated && t + 1 == u.rows});
               }
             });
           })
      .def("evaluate",
           [](HeldController& self, const Task& task, int episodes, std::uint64_t seed) {
             return WithEither(self, "frozen form", [&](const auto& agent) {
               auto frozen = agent.Frozen();
               Vector returns;
               for (const EpisodeResult& result :
                    RunEpisodes(task, frozen, {episodes, seed, false, CheckSignals})) {
                 returns.push_back(result.total_reward);
               }
               return returns;
             });
           });
}

// What a loop of the user's needs on a real machine.
void BindMachine(py::module_& module, py::class_<HeldController>& agent) {
  py::class_<Recorder>(module, "Recorder")
      .def(py::init(
          [](const std::filesystem::path& folder, const std::string& name, HeldController& held) {
            return held.Get([&](const Pointer& one) {
              return std::make_unique<Recorder>(folder, name, AsAgent(one, "result folder"));
            });
          }))
      .def("add",
           [](Recorder& self, HeldController& held, const Array& x, const Array& u,
              const Array& rewards, double seconds) {
             const Episode episode{Matrix(Rows(x)), Matrix(Rows(u)), ToVector(rewards)};
             held.Run([&](const Pointer& one) {
               one->EndEpisode();
               self.Add(AsAgent(one, "result folder"), episode, seconds, std::nan(""));
             });
           })
      .def("finish", [](Recorder& self, HeldController& held) {
        held.Run([&](const Pointer& one) { self.Finish(AsAgent(one, "result folder")); });
      });
  agent
      .def("set_reference",
           [](HeldController& self, const Array& rows, const std::shared_ptr<Cost>& cost) {
             self.Run([&, reference = Rows(rows)](const Pointer& held) {
               AsAgent(held, "reference").SetReference(Matrix(reference), cost);
             });
           })
      .def("plan",
           [](HeldController& self) {
             const AgentPlan plan =
                 self.Get([](const Pointer& held) { return AsAgent(held, "plan").plan(); });
             return py::make_tuple(ToArray(plan.controls), ToArray(plan.states),
                                   ToArray(plan.deviations), plan.fallback_acted);
           })
      .def("changes", [](HeldController& self) {
        return self.Get(
            [](const Pointer& held) { return AsAgent(held, "model").world()->changes(); });
      });
}

}  // namespace

void BindAgent(py::module_& module) {
  py::class_<HeldController> agent(module, "Agent");
  BindLoop(agent);
  BindMachine(module, agent);
  agent
      .def(py::init([](const Registry& registry, const Problem& problem, const Settings& settings,
                       int threads) {
        return HeldController(EndsUnlocked(MakeController(registry, problem, settings)), threads);
      }))
      .def(py::init([](const Registry& registry, const Record& record, const Problem& code,
                       const Settings& explorer, int threads) {
        return HeldController(EndsUnlocked(Load(registry, record, code, explorer)), threads);
      }))
      .def("set_model",
           [](HeldController& self, Guarded<Model>& source) {
             Model model = source.Get([](const Model& held) { return held; });
             self.Run(
                 [&](const Pointer& held) { AsAgent(held, "model").SetModel(std::move(model)); });
           })
      .def("model",
           [](HeldController& self) {
             return Guarded<Model>(
                 self.Get([](const Pointer& held) { return AsAgent(held, "model").model(); }), 0);
           })
      .def("choices",
           [](HeldController& self) {
             return self.Get([](const Pointer& held) {
               const auto* agent = dynamic_cast<const Agent*>(held.get());
               return agent ? agent->Choices() : std::vector<Choice>();
             });
           })
      .def("outliers",
           [](HeldController& self) {
             return self.Get([](const Pointer& held) {
               const auto* table = dynamic_cast<const TabularAgent*>(held.get());
               return table ? table->outliers()
                            : AsAgent(held, "count of outliers").world()->outliers();
             });
           })
      .def("settings",
           [](HeldController& self) {
             AgentOptions options =
                 WithEither(self, "options", [](const auto& agent) { return agent.options(); });
             return FieldsOf("", options).Get();
           })
      .def("record", [](HeldController& self) {
        return WithEither(self, "saved form", [](const auto& agent) { return agent.Save(); });
      });
}

}  // namespace knr::python
