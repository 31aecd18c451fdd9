#include "knr/agent/agent.h"

#include "dynamics_laws.h"
#include "knr/core/adaptor.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/episodes.h"

namespace knr {
namespace {

// One episode in a loop of the user's, who never calls Refine.
Episode Drive(const Task& task, Agent& agent, int episode) {
  Simulation simulation(task, 1, episode);
  agent.BeginEpisode();
  while (!simulation.done()) {
    const Vector x(simulation.observation().begin(), simulation.observation().end());
    const Vector u = agent.Act(x);
    simulation.Step(u);
    agent.Observe(x, u, simulation.observation());
  }
  return simulation.record();
}

Task HangingPendulum(int steps) {
  Task task = Pendulum();
  task.problem.steps = steps;
  task.start = [](Random&) { return Vector{-1, 0, 0}; };
  return task;
}

TEST(Agent, LearnsInOneLongEpisodeWithNoFitInsideActOrObserve) {
  const Task task = HangingPendulum(400);
  Problem endless = task.problem;
  endless.steps = 0;
  Agent agent(endless);
  EXPECT_GT(Drive(task, agent, 1).observations(400, 0), 0.99);
  EXPECT_EQ(agent.model().evidence_rows(), 0);
  agent.Refine();
  EXPECT_EQ(agent.model().evidence_rows(), 400);
}

TEST(Agent, RecoversWithinTheEpisodeWhenTheSystemLeavesTheData) {
  Task upright = Pendulum();
  upright.start = [](Random&) { return Vector{1, 0, 0}; };
  Agent agent(upright.problem, {.random_steps = 4});
  EXPECT_GT(RunEpisodes(upright, agent, {.episodes = 2, .oracle = false}).back().total_reward, -1);
  EXPECT_GT(Drive(HangingPendulum(200), agent, 3).observations(200, 0), 0.99);
}

TEST(Agent, TriesAControlThatItsFirstStepsNeverChanged) {
  for (const Exploration exploration : {Exploration::kThompson, Exploration::kOptimistic}) {
    Task task = CartPole();
    task.problem.initial_policy = [](ConstVectorRef) { return Vector{1}; };
    Agent agent(task.problem, {.exploration = exploration});
    EXPECT_GT(RunEpisodes(task, agent, {.episodes = 4, .oracle = false}).back().total_reward, 190);
  }
}

TEST(Agent, MakesNoTransitionAcrossAResetAndMayHoldThemBack) {
  const Task task = HangingPendulum(15);
  Agent each_step(task.problem), each_episode(task.problem, {.update = Update::kEpisode});
  for (int episode = 1; episode <= 3; ++episode) {
    Drive(task, each_step, episode);
    Drive(task, each_episode, episode);
    EXPECT_EQ(each_step.model().transitions(), 15 * episode);
    EXPECT_EQ(each_episode.model().transitions(), 15 * (episode - 1));
  }
  each_episode.EndEpisode();
  EXPECT_EQ(each_episode.model().transitions(), 45);
  EXPECT_LT(each_step.model().posterior().noise()[2], 1e-2);  // a jump would be far larger
}

// Each step earns 1 until x passes 1, and going there earns a bonus of 3.
struct Tempting {
  template <typename T>
  T operator()(const T*, const T*, const T* next) const {
    return T(Select(next[0] > 1.0, -4.0, -1.0));
  }
  template <typename T>
  auto Terminated(const T* x) const {
    return x[0] > 1.0;
  }
};

TEST(Agent, OnlyTerminationEndsTheFutureReward) {
  const Task task{.problem = {Space::Unbounded(1), {{-1}, {1}}, MakeCost<1, 1>(Tempting{}), 20, 8},
                  .dynamics = MakeDynamics<1, 1>([](const auto* x, const auto* u, auto* next) {
                    next[0] = 0.5 * x[0] + u[0];
                  }),
                  .start = [](Random&) { return Vector{0}; }};
  Agent agent(task.problem);
  const EpisodeResult last = RunEpisodes(task, agent, {.episodes = 8}).back();
  // It takes the bonus only near the end, where truncation leaves nothing to lose.
  EXPECT_GE(last.total_reward, 10);
  EXPECT_GE(last.steps, 8);
}

TEST(Agent, ExplorersSolveTheMazeAndTheMeanAgentDoesNot) {
  const Task task = Maze();
  const auto best_return = [&](const AgentOptions& options) {
    Agent agent(task.problem, options);
    double best = -kInfinity;
    for (const EpisodeResult& result :
         RunEpisodes(task, agent, {.episodes = 15, .oracle = false})) {
      best = std::max(best, result.total_reward);
    }
    EXPECT_TRUE(agent.model().ball_is_valid());
    return best;
  };
  EXPECT_GT(best_return({}), -33);
  EXPECT_GT(best_return({.exploration = Exploration::kOptimistic}), -33);
  EXPECT_LT(best_return({.exploration = Exploration::kMean}), -44);
}

// Stands in for a planner, to see which dynamics the agent hands over.
class Spy final : public Planner {
 public:
  Spy(const Space& controls, const PlannerOptions& options,
      std::function<void(const Dynamics&)> look)
      : Planner(controls, options), look_(std::move(look)) {}
  PlanSummary Improve(const PlanQuery& query, MatrixRef) override {
    look_(query.dynamics);
    return {};
  }

 private:
  std::function<void(const Dynamics&)> look_;
};

TEST(Agent, OptimismUsesTheRadiusThatWasAskedFor) {
  // With no data and φ = 1, W has the deviation 0.5, and the cost x' wants it as low as can be.
  const FeaturePtr constant = PolynomialFeatures(2, 0);
  const CostPtr cost =
      MakeCost<1, 1>([](const auto*, const auto*, const auto* next) { return next[0]; });
  const Problem problem{
      Space::Unbounded(1), {{-1}, {1}}, cost, 5, 1, {constant, nullptr, 0.1, 0.5, 2}};
  const double valid = 8.0 / 7 * std::sqrt(16 + 2 * std::log(5) + 2 * std::log(20));
  for (const Optimism optimism : {Optimism::kHallucinated, Optimism::kFixed}) {
    for (const auto& [radius, expected] :
         {std::pair{Radius::kPractical, 1.5}, {Radius::kValid, valid}}) {
      double lowest = 0;
      const auto look = [&](const Dynamics& dynamics) {
        lowest = dynamics({0}, Vector(dynamics.controls(), -1))[0];
      };
      Agent(problem,
            {.exploration = Exploration::kOptimistic, .optimism = optimism, .radius = radius},
            [&](auto& controls, auto& options) {
              return std::make_unique<Spy>(controls, options, look);
            })
          .Act(Vector{0});
      EXPECT_NEAR(lowest, -0.5 * expected, 1e-9);
    }
  }
}

TEST(Agent, EveryExplorerWorksWithEveryPlannerAndMap) {
  const Task task = HangingPendulum(100);
  for (const std::string& planner : PlannerNames()) {
    for (const auto& [optimism, map] :
         {std::pair{Optimism::kHallucinated, "nystrom"}, {Optimism::kFixed, "polynomial"}}) {
      Agent agent(task.problem, {.exploration = Exploration::kOptimistic,
                                 .optimism = optimism,
                                 .renew = false,
                                 .model = {.map = map, .features = 60},
                                 .planner = {.name = planner, .samples = 128}});
      EXPECT_GT(RunEpisodes(task, agent, {.episodes = 3, .oracle = false}).back().total_reward,
                -480)
          << planner << " " << map;
    }
  }
}

TEST(Agent, DdpRefusesOneHotFeatures) {
  Problem problem = Maze().problem;
  problem.controls.levels.clear();
  EXPECT_REFUSED(Agent(problem, {.planner = {.name = "ddp"}}).Act(Vector{-1, -1}), "use mppi");
}

TEST(Agent, GoesOnAfterRestoringAsIfNeverSaved) {
  for (const Task& task : {HangingPendulum(30), RandomKnr({}, 1)}) {
    for (const Update update : {Update::kStep, Update::kEpisode}) {
      Agent agent(task.problem, {.update = update});
      Drive(task, agent, 1);
      Agent restored = Agent::Load(agent.Save(), task.problem);
      EXPECT_EQ(Drive(task, restored, 2).controls, Drive(task, agent, 2).controls);
    }
  }
}

TEST(Agent, RefusesBadInputAndStaysAsItWas) {
  Agent agent(Pendulum().problem);
  EXPECT_REFUSED(agent.Act(Vector{1, 0}), "observation has 2 entries, not 3");
  EXPECT_REFUSED(agent.Observe(Vector{1, 0, 0}, Vector{NAN}, Vector{1, 0, 0}), "control[0] is nan");
  EXPECT_REFUSED(agent.BeginEpisode(QuadraticCost({Vector(4), {0}})), "the cost takes 4 states");
  EXPECT_EQ(agent.model().transitions(), 0);
  EXPECT_REFUSED(Model::Load(Agent(Maze().problem).model().Save()), "nominal model");
}

TEST(RunEpisodes, AnAgentThatKnowsTheTruthHasNoRegret) {
  Task task = RandomKnr({}, 2);
  task.problem.prior = {task.problem.prior.features, task.dynamics, 1, 1e-12};
  Agent agent(task.problem, {.seed = 4});
  for (const EpisodeResult& result : RunEpisodes(task, agent, {.episodes = 3, .seed = 4})) {
    EXPECT_NEAR(result.regret, 0, 1e-9);
  }
}

}  // namespace
}  // namespace knr
