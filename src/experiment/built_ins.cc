// What every registry starts with.
#include "knr/agent/agent.h"
#include "knr/agent/tabular_agent.h"
#include "knr/baselines/baselines.h"
#include "knr/envs/closed_loops.h"
#include "knr/envs/imitation_task.h"
#include "knr/envs/mujoco.h"
#include "knr/envs/plant.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/registry.h"

namespace knr {

Registry::Registry() {
  AddTask("pendulum", "Swing a pendulum up with a weak motor", Pendulum);
  AddTask("cartpole", "Balance a pole by pushing its cart left or right", CartPole);
  AddTask("mountain-car", "Rock a weak car out of a valley", MountainCar);
  AddTask("acrobot", "Swing up two links, with a motor only between them", Acrobot);
  AddTask("cartpole-swingup", "Swing a pole up from hanging, and hold it there", CartPoleSwingUp);
  AddTask("maze", "Find the goal behind unknown walls, past a decoy", Maze);
  AddTask("unicycle", "Park a unicycle: a benchmark of trajectory optimisation", Unicycle);
  AddTask("crane", "Move a swinging load between points, within the rail and a largest swing",
          Crane);
  AddTask("heater", "Follow temperature steps with two coupled heaters, under a ceiling", Heater);
  AddTask("quadrotor", "Fly a figure of eight in wind, above the floor, as the payload changes",
          Quadrotor);
  AddTask("cartpole-short", "Swing a pole up on a track of one metre", ShortCartPole);
  AddTask<RandomKnrOptions>("random-knr", "A random system that the model can represent exactly",
                            RandomKnr);
  if (HasMujoco()) {
    AddTask("inverted-pendulum", "Keep a pole upright, in MuJoCo", InvertedPendulum);
    AddTask("reacher", "Bring a two-link arm's tip to a target", Reacher);
    AddTask("hopper", "Hop forwards on one leg", Hopper);
    AddTask<ArmHandOptions>(
        "armhand", "Pick up a sphere, given six wrong simulators",
        [](const ArmHandOptions& options, std::uint64_t) { return ArmHand(options); });
  }

  AddPlants("cartpole",
            {"A cart-pole under an LQR that was designed for a lighter one", MakeCartPoles});
  AddPlants("limit-cycle",
            {"A noisy orbit under a disturbance that depends on the state", MakeLimitCycles});
  AddPlants("pendulum", {"A damped pendulum under a sum of ten sines", MakeDisturbedPendulums});
  AddClosedLoop("pendulum", {"A damped pendulum", DampedPendulum});
  AddClosedLoop("van-der-pol",
                {"The Van der Pol oscillator, with time reversed", ReversedVanDerPol});
  AddClosedLoop("minitaur", {"A standing quadruped after a kick, in MuJoCo", Minitaur});
  AddImitationTask("tunable",
                   {"A system whose expert's loop contracts at a chosen rate", MakeTunable});
  AddImitationTask("laikago", {"A trotting quadruped under its MPC, in MuJoCo", MakeLaikago});

  for (const char* name : {"thompson", "optimistic", "mean", "random"}) {
    AddController(name,
                  [name](const Problem& problem, AgentOptions options,
                         const PlannerFactory& make_planner) -> std::unique_ptr<Controller> {
                    FieldsOf("", options).Set({{"agent.name", name}});
                    if (TabularAgent::Suits(problem, options))
                      return std::make_unique<TabularAgent>(problem, options);
                    return std::make_unique<Agent>(problem, options, make_planner);
                  });
  }
  AddExplorer<EpsilonGreedyOptions>("epsilon-greedy", EpsilonGreedy);
  AddExplorer<ExploreThenCommitOptions>("explore-then-commit", ExploreThenCommit);
  AddController<EnsembleOptions>(
      "ensemble", [](const EnsembleOptions& own, const Problem& problem,
                     const AgentOptions& options, const PlannerFactory& make_planner) {
        return MakeEnsemble(problem, options, own, make_planner);
      });
  AddController("fallback", [](const Problem& problem, const AgentOptions&, const PlannerFactory&) {
    return MakeFallback(problem);
  });
  for (const std::string& name : ModelOptions::Maps()) features_[name] = nullptr;
  for (const std::string& name : PlannerNames()) AddPlanner(name, MakePlanner);
}

}  // namespace knr
