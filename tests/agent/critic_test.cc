// The agent with a critic and a policy.
#include "agent/actor_critic.h"
#include "knr/agent/agent.h"
#include "knr/core/adaptor.h"
#include "knr/core/threads.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/episodes.h"
#include "knr/features/maps.h"
#include "testing.h"

namespace knr {
namespace {

bool HasCritic(const Agent& agent) { return agent.value() != nullptr; }

// x' = 0.9x + 0.5u, at the cost x² + u².
Task Regulator(int steps) {
  return {.problem = {Space::Unbounded(1), {{-2}, {2}}, QuadraticCost({{1}, {1}}), steps},
          .dynamics = MakeDynamics<1, 1>(
              [](const auto* x, const auto* u, auto* next) { next[0] = 0.9 * x[0] + 0.5 * u[0]; }),
          .start = [](Random& random) { return Vector{random.Uniform(-2, 2)}; }};
}

// An episode in which the agent is told the rewards, and ends once x passes `edge`.
Matrix Drive(Agent& agent, int steps, double edge = kInfinity) {
  agent.BeginEpisode();
  Vector x = {Random(agent.episode()).Uniform(-2, 2)};
  Matrix controls;
  for (bool ended = false; !ended && controls.rows() < steps;) {
    const Vector u = agent.Act(x), next = {0.9 * x[0] + 0.5 * u[0]};
    ended = std::abs(next[0]) > edge;
    agent.Observe(x, u, next, {.reward = 5 - Square(x[0]) - Square(u[0]), .terminated = ended});
    agent.Refine();
    controls.AppendRow(u);
    x = next;
  }
  return controls;
}

// With x' = 0.8x and the reward x − (a − ½)², the best action is ½ and the value has the slope
// 1/(1 − 0.8·discount).
TEST(ActorCritic, LearnsTheBestActionAndTheDiscountedReturn) {
  ActorCritic learner(1, 1, 0.9, 1);
  Random random(1);
  Scratch scratch;
  for (int update = 0; update < 2000; ++update) {
    for (int shard = 0; shard < Trainer::kShards; ++shard) {
      Tile now[2], next[2];
      for (int k = 0; k < kTileSize; ++k) {
        now[0][k] = static_cast<float>(random.Uniform(-2, 2));
        now[1][k] = static_cast<float>(random.Uniform(-1, 1));
      }
      next[0] = 0.8 * now[0];
      learner.SetGradients(shard, {now, next, now[0] - Square(now[1] - 0.5), Tile(1)},
                           random.Bits(), scratch);
    }
    learner.Step();
    learner.Settle(0.01);
  }
  const Matrix states = {{-1}, {1}};
  const FeaturePtr policy = learner.Policy(ActorCritic::Age::kSettled);
  const Matrix values = (*learner.Value(policy, ActorCritic::Age::kSettled))(states);
  EXPECT_NEAR((values(1, 0) - values(0, 0)) / 2, 1 / 0.28, 0.2);
  EXPECT_LT(MaxDifference((*policy)(states).values(), Vector{0.5, 0.5}), 0.15);
}

TEST(ActorCritic, KeepsItsValuesAndActionsWhenTheUnitsChange) {
  ReplayBuffer replay(1, 1);
  Random random(1);
  for (int row = 0; row < 200; ++row) {
    const Vector x = {row < 100 ? random.Uniform(-1, 1) : random.Uniform(0, 9)};
    replay.Add({x, Vector{0}, x, 0, Square(x[0])});
  }
  const Space states = Space::Unbounded(1), controls{{-1}, {1}};
  const Scales before(states, controls, replay, 100), after(states, controls, replay, 200);
  ActorCritic learner(1, 1, 0.9, 1);
  const auto outputs = [&](const Scales& scales) {
    const Matrix z = (*scales.standardize)(Matrix{{0.3}});
    const FeaturePtr policy = learner.Policy(ActorCritic::Age::kLatest);
    const double value = (*learner.Value(policy, ActorCritic::Age::kLatest))(z)(0, 0);
    return Vector{100 * (*policy)(z)(0, 0),
                  value * scales.reward_unit + scales.reward_offset / 0.1};
  };
  const Vector expected = outputs(before);
  EXPECT_GT(MaxDifference(outputs(after), expected), 1);
  learner.Rescale(before, after);
  EXPECT_LT(MaxDifference(outputs(after), expected), 1e-3);
}

TEST(Critic, MatchesRiccatiOnFeaturesOfTheUsers) {
  constexpr double kDiscount = 0.9;
  double price = 1, gain = 0;  // the value is −price·x², and the control −gain·x
  for (int i = 0; i < 200; ++i) {
    gain = kDiscount * price * 0.45 / (1 + kDiscount * price * 0.25);
    price = 1 + Square(gain) + kDiscount * price * Square(0.9 - 0.5 * gain);
  }
  const Task task = Regulator(8);
  Agent agent(task.problem, LinearFeatures(2),
              {.exploration = Exploration::kMean, .value = true, .discount = kDiscount});
  RunEpisodes(task, agent, {.episodes = 70, .oracle = false});
  const Matrix states = {{-1}, {0}, {1}};
  const Matrix values = (*agent.value())(states), controls = (*agent.world()->policy())(states);
  EXPECT_NEAR(values(1, 0) - (values(0, 0) + values(2, 0)) / 2, price, 0.15 * price);
  EXPECT_NEAR((controls(0, 0) - controls(2, 0)) / 2, gain, 0.15 * gain);
  EXPECT_NEAR(agent.Act(Vector{1})[0], -gain, 0.15 * gain);
}

TEST(Critic, ServesEveryPlannerAndExplorer) {
  for (const std::string& planner : PlannerNames()) {
    for (const Exploration exploration : {Exploration::kThompson, Exploration::kOptimistic}) {
      const Task task = Regulator(20);
      Agent agent(task.problem, LinearFeatures(2),
                  {.exploration = exploration, .planner = {.name = planner}, .value = true});
      RunEpisodes(task, agent, {.episodes = 8, .oracle = false});
      ASSERT_TRUE(HasCritic(agent));
      EXPECT_LE(agent.options().planner.horizon, 10);
      EXPECT_NEAR(agent.Frozen().Act(Vector{1})[0], -0.63, 0.25) << planner;  // by Riccati
    }
  }
}

TEST(Critic, KeepsToLevelsAndRatesAndTakesAHistory) {
  Problem problem = Regulator(40).problem;
  problem.cost = nullptr;
  problem.max_change = {0.25};
  Agent limited(problem, {.model = {.features = 32, .history = 2}, .value = true, .updates = 1});
  problem.max_change = {};
  problem.controls.levels[0] = {-2, 0, 2};
  Agent discrete(problem, {.model = {.features = 32}, .value = true, .updates = 1});
  for (int episode = 0; episode < 4; ++episode) {
    const Matrix u = Drive(limited, 40), levels = Drive(discrete, 40);
    for (int t = 1; t < 40; ++t) {
      EXPECT_LE(std::abs(u(t, 0) - u(t - 1, 0)), 0.25 + 1e-12);
      EXPECT_TRUE(levels(t, 0) == 0 || std::abs(levels(t, 0)) == 2);
    }
  }
  EXPECT_TRUE(HasCritic(limited) && HasCritic(discrete));
}

TEST(Critic, ResumesExactlyAndOnAnyNumberOfThreads) {
  Problem problem = Regulator(30).problem;
  problem.cost = nullptr;
  for (const char* map : {"fourier", "network"}) {
    const auto learn = [&](int threads) {
      Agent agent(problem, {.model = {.map = map, .features = 32}, .value = true, .updates = 2});
      WithThreads(threads, [&] {
        while (agent.model().transitions() < 150) Drive(agent, 30, 1.2);
      });
      return agent;
    };
    Agent one = learn(1), several = learn(3), restored = Agent::Load(one.Save());
    ASSERT_TRUE(HasCritic(restored));
    for (int episode = 0; episode < 3; ++episode) {
      const Matrix controls = Drive(one, 30, 1.2);
      EXPECT_EQ(Drive(several, 30, 1.2), controls) << map;
      EXPECT_EQ(Drive(restored, 30, 1.2), controls) << map;
    }
  }
}

TEST(Critic, StartsByItselfOnlyWhereLongPlansFail) {
  const auto starts = [](double edge, int value_after) {
    Problem problem = Regulator(50).problem;
    problem.cost = nullptr;
    Agent agent(problem, {.model = {.features = 16},
                          .planner = {.samples = 64, .iterations = 1},
                          .value_after = value_after,
                          .updates = 1});
    // Gusts that no plan can answer push the system past the edge.
    Random gusts(1);
    Vector x = {0};
    for (int step = 0; step < 1100; ++step) {
      const Vector u = agent.Act(x), next = {0.9 * x[0] + 0.5 * u[0] + gusts.Uniform(-1, 1)};
      const bool ended = std::abs(next[0]) > edge;
      agent.Observe(x, u, next, {.reward = 5 - Square(x[0]), .terminated = ended});
      agent.Refine();
      x[0] = ended ? 0 : next[0];
      if (ended) agent.BeginEpisode();
    }
    return HasCritic(agent);
  };
  EXPECT_TRUE(starts(0.95, 1000));
  EXPECT_FALSE(starts(0.95, 0));

  const Task task = Pendulum();
  Agent agent(task.problem);
  RunEpisodes(task, agent, {.episodes = 8, .oracle = false});
  EXPECT_FALSE(HasCritic(agent));
}

TEST(Planner, StartsFromThePolicysRollout) {
  const Task task = Regulator(10);
  const CostPtr flat = QuadraticCost({{0}, {0}});
  for (const char* name : {"mppi", "cem", "sampling"}) {
    const auto planner = MakePlanner(task.problem.controls, {.name = name, .horizon = 3});
    planner->SetPolicy([](ConstVectorRef x, VectorRef u, Scratch&) { u[0] = -x[0]; });
    planner->Plan(*task.dynamics, *flat, Vector{1});
    EXPECT_LT(MaxDifference(planner->controls(), Matrix{{-1}, {-0.4}, {-0.16}}), 1e-6) << name;
  }
}

}  // namespace
}  // namespace knr
