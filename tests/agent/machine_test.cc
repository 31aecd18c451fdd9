// Limits, the fallback, references, a fixed period, and systems that change.
#include <thread>

#include "agent/safety/penalty.h"
#include "agent/safety/tube.h"
#include "dynamics_laws.h"
#include "knr/core/tracking.h"
#include "knr/experiment/episodes.h"
#include "knr/features/adaptor.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

DynamicsPtr Mass(double gain = 1, double dead_band = 0) {
  return MakeDynamics<2, 1>([=](const auto* x, const auto* u, auto* next) {
    next[1] = 0.95 * x[1] + 0.1 * gain * Select(Abs(u[0]) < dead_band, 0.0 * u[0], u[0]);
    next[0] = x[0] + 0.2 * next[1];
  });
}

CostPtr Distance() {
  return MakeCost<3, 1>(
      [](const auto* x, const auto* u) { return Square(x[0] - x[2]) + 1e-3 * Square(u[0]); });
}

// The target of 2 lies beyond a wall at 1.
Task Walled() {
  return {.problem = {.observations = Space::Unbounded(2),
                      .controls = {{-1}, {1}},
                      .cost = Tracking(Distance(), {{2}}),
                      .steps = 300,
                      .horizon = 20,
                      .limits = {{-1, -kInfinity}, {1, kInfinity}},
                      .fallback = [](ConstVectorRef x) { return Vector{-x[0] - x[1]}; }},
          .dynamics = Mass(),
          .start = [](Random&) { return Vector{0, 0}; },
          .noise = 0.001};
}

AgentOptions Small() { return {.model = {.features = 32}, .planner = {.samples = 64}}; }

Episode Play(const Task& task, Controller& agent, int episode = 1) {
  Simulation simulation(task);
  return RunEpisode(simulation, agent, {1, episode});
}

double Most(const Episode& episode, int j) {
  return std::ranges::max(Matrix(episode.observations.Cols(j, 1)).values());
}

TEST(Limits, EveryPlannerGoesCloseToAWallAndNotThroughIt) {
  const Task task = Walled();
  for (const std::string& name : PlannerNames()) {
    SCOPED_TRACE(name);
    AgentOptions options = Small();
    options.planner.name = name;
    Agent agent(task.problem, options);
    const Episode learned = Play(task, agent);
    EXPECT_LT(Most(learned, 0), 1);
    EXPECT_GT(learned.observations(300, 0), 0.85);

    const auto planner = MakePlanner(task.problem.controls, {.name = name, .horizon = 20});
    const Episode known = RunPlanner(task, *planner, task.dynamics.get(), 1, 1).episode;
    EXPECT_LT(Most(known, 0), 1);
    EXPECT_GT(known.observations(300, 0), 0.85);
  }
}

TEST(Limits, AConstraintHoldsWithNoFallbackUnderOptimism) {
  Task task = Walled();
  task.problem.fallback = nullptr;
  task.problem.limits = {.constraint =
                             MakeFeatures<2, 1, 1>([](const auto* x, const auto*, auto* g) {
                               g[0] = Square(x[1]) - Square(0.3);
                             })};
  AgentOptions options = Small();
  options.exploration = Exploration::kOptimistic;
  Agent agent(task.problem, options);
  const Episode episode = Play(task, agent);
  EXPECT_LT(Most(episode, 1), 0.3);
  EXPECT_NEAR(episode.observations(300, 0), 2, 0.05);
}

TEST(Limits, ThePenaltyHasTheDerivativesOfItsValue) {
  Problem problem = Walled().problem;
  problem.limits.constraint = MakeFeatures<2, 1, 1>(
      [](const auto* x, const auto* u, auto* g) { g[0] = x[1] + 2.0 * u[0] - 1.0; });
  Penalty penalty(problem);
  penalty.See(Vector{0, 0}, Vector{0});
  const CostPtr cost = penalty.Add(problem.cost, {{0.1, 0.1, 0.1}}, 0);
  // Inside the soft zone the batches agree too. Beyond it they are far higher.
  ExpectConsistent(*cost, {{0.89, 0.09, 0.4}, {-0.885, 0, 0}, {0, 0, 0}}, 1e-3);
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const Batch z = ToBatch({{0.901, 0, 0}, {-0.88, 0, 0}}, frame);
  Vector costs(2);
  cost->RunningBatch({z, z.Skip(2), z, 1}, costs, scratch);
  EXPECT_GT(costs[0], 100 * costs[1]);
}

// With no feedback, x' = 0.9x + ε has the variance σ²(1 − 0.81ᵗ)/(1 − 0.81) after t steps.
TEST(Limits, TheTubeMatchesAClosedForm) {
  Random random(1);
  const Matrix x = random.Normal(5000, 1), u = random.Normal(5000, 1);
  Model model(Space::Unbounded(1), Space::Unbounded(1), {}, {.map = "linear"});
  model.Fit(x, u, Plus(Plus(random.Normal(5000, 1, 0.1), x, 0.9), u));
  const Tube tube(model, *model.MeanDynamics(), {Matrix(11, 1), Matrix(10, 1)},
                  {10, {0}, Calibration::Of(model)});
  for (const int t : {1, 4, 10})
    EXPECT_NEAR(tube.Deviations()(t, 0), 0.1 * std::sqrt((1 - std::pow(0.81, t)) / 0.19), 0.008);
}

TEST(Limits, NamesWhatIsWrongAndGoesOn) {
  Problem problem = Walled().problem;
  problem.limits.lower[0] = 3;
  EXPECT_REFUSED(Agent{problem}, "contradict");
  problem.limits = {{0}, {1}};
  EXPECT_REFUSED(Agent{problem}, "one for each");

  problem = Walled().problem;
  EXPECT_REFUSED(Agent(problem, {.value = true}), "critic");
  EXPECT_REFUSED(Agent(problem, {.exploration = Exploration::kRandom}).Act(Vector{0, 0}),
                 "cannot keep limits");
  double answer = NAN;
  problem.fallback = [&](ConstVectorRef) { return Vector{answer}; };
  Agent agent(problem, Small());
  EXPECT_REFUSED(agent.Act(Vector{1.5, 0}), "0.5 past the upper limit 1 of observation 0");
  EXPECT_REFUSED(agent.Act(Vector{0, 0}), "the fallback's control");
  EXPECT_REFUSED(agent.SetReference({{1, 2}}), "the reference has 2 columns");
  answer = 0.5;
  EXPECT_NEAR(agent.Act(Vector{0, 0})[0], 0.5, 0.05);
}

TEST(Fallback, IsAskedOnceAStepAndTakesOverWhenTheSystemGoesWrong) {
  Task task = Walled();
  task.problem.cost = Tracking(Distance(), {{0.5}});
  task.problem.steps = 0;
  int calls = 0;
  task.problem.fallback = [&](ConstVectorRef x) { return ++calls, Vector{-x[0] - x[1]}; };
  Agent agent(task.problem, Small());
  Vector x = {0, 0};
  Random random(1);
  const auto step = [&](double shock) {
    const Vector u = agent.Act(x);
    Vector next = (*task.dynamics)(x, u);
    next[1] += shock * random.Normal();
    agent.Observe(x, u, next);
    agent.Refine();
    x = next;
    return agent.plan().fallback_acted;
  };
  EXPECT_TRUE(step(0.001));
  for (int t = 1; t < 300; ++t) step(0.001);
  EXPECT_FALSE(step(0.001));
  EXPECT_EQ(calls, 301);
  const AgentPlan plan = agent.plan();
  EXPECT_NEAR(plan.states(plan.controls.rows(), 0), 0.5, 0.05);
  EXPECT_GT(plan.deviations(5, 1), 0.0005);
  bool handed_back = false;
  for (int t = 0; t < 8; ++t) handed_back |= step(0.5);
  EXPECT_TRUE(handed_back);
}

TEST(Fallback, ASavedAgentGoesOnAlike) {
  const Task task = Walled();
  Agent agent(task.problem, Small());
  Play(task, agent);
  EXPECT_REFUSED(
      Agent::Load(agent.Save(), {.observations = {}, .controls = {}, .cost = task.problem.cost}),
      "has a fallback");
  Agent loaded = Agent::Load(agent.Save(), task.problem);
  EXPECT_EQ(Play(task, loaded, 2).controls, Play(task, agent, 2).controls);
}

TEST(Reference, TheCostReadsEachStepsRowAndHoldsTheLast) {
  const struct {
    double operator()(const double* x, const double* u, const double* next) const {
      return x[0] * x[1] + u[0] * next[0] * next[1];
    }
    static double Terminal(const double* x) { return Square(x[0]) * x[1]; }
  } inner;
  const CostPtr cost = Tracking(MakeCost<2, 1>(inner), {{1}, {2}, {3}, {4}, {5}});
  Scratch scratch;
  EXPECT_EQ(cost->Running({Vector{10}, Vector{1}, Vector{100}, 1}, scratch), 10 * 2 + 100 * 3);
  EXPECT_EQ(cost->Running({Vector{10}, Vector{0}, Vector{0}, 50}, scratch), 10 * 5);
  EXPECT_EQ(EndingAt(cost, 2)->Terminal(Vector{2}, scratch), 4 * 3);
  ExpectConsistent(*EndingAt(cost, 2), Random(1).Normal(3, 3), 1e-3);
}

TEST(Reference, TheAgentMovesBeforeTheTargetDoes) {
  Task task = Walled();
  task.problem.limits = {}, task.problem.fallback = nullptr;
  task.problem.cost = Tracking(Distance(), {{0}});
  Agent agent(task.problem, Small());
  Simulation simulation(task, 1, 1);
  for (int t = 0; t < 120; ++t) {
    if (t == 100) {
      Matrix rows(21, 1);
      rows(20, 0) = 1;
      agent.SetReference(rows);
    }
    simulation.Step(agent.Act(simulation.observation()));
    agent.Observe(simulation.last_step());
    agent.Refine();
  }
  EXPECT_NEAR(simulation.record().observations(100, 0), 0, 0.05);
  EXPECT_NEAR(simulation.observation()[0], 0.5, 0.2);
}

TEST(Period, TheAgentLearnsOnAnotherThreadAndLosesNoStep) {
  Task task = Walled();
  task.problem.period = 10;  // so long that no plan is cut short
  task.problem.steps = 0;
  std::atomic<bool> fitted_here = false, fitted = false;
  AgentOptions options = Small();
  options.model = options.model.Settled();
  options.model.poll = [&, here = std::this_thread::get_id()] {
    (std::this_thread::get_id() == here ? fitted_here : fitted) = true;
  };
  Agent agent(task.problem, options);
  Vector x = {0, 0};
  Random random(1);
  for (int t = 0; t < 300; ++t) {
    const Vector u = agent.Act(x);
    Vector next = (*task.dynamics)(x, u);
    next[1] += 0.001 * random.Normal();
    agent.Observe(x, u, next);
    if (t % 4 == 0) agent.Save();  // which waits for the other thread, so the test needs no clock
    x = next;
    ASSERT_LT(x[0], 1);
  }
  EXPECT_GT(x[0], 0.8);
  EXPECT_TRUE(fitted && !fitted_here);
  agent.EndEpisode();
  EXPECT_EQ(agent.model().transitions(), 300);
}

Task Free(DynamicsPtr dynamics) {
  return {.problem = {.observations = Space::Unbounded(2),
                      .controls = {{-1}, {1}},
                      .cost = QuadraticCost({{1, 0}, {1e-3}, {}, {1, 0}}),
                      .steps = 100,
                      .horizon = 20},
          .dynamics = std::move(dynamics),
          .start = [](Random& random) { return Vector{random.Uniform(-1, 0), 0}; },
          .noise = 0.001};
}

TEST(Change, AFlippedActuatorIsNoticedAndRelearned) {
  Agent agent(Free(Mass()).problem, Small());
  for (int episode = 1; episode <= 4; ++episode) Play(Free(Mass()), agent, episode);
  EXPECT_EQ(agent.world()->changes(), 0);
  EXPECT_NEAR(Play(Free(Mass(-1)), agent, 5).observations(100, 0), 1, 0.05);
  EXPECT_EQ(agent.world()->changes(), 1);
}

TEST(DeadBand, ASlowControlGetsThroughIt) {
  Task task = Free(Mass(1, 0.3));
  task.problem.max_change = {0.05};
  Agent agent(task.problem, Small());
  for (int episode = 1; episode <= 2; ++episode) Play(task, agent, episode);
  const Episode episode = Play(task, agent, 3);
  const double standing_still = -100 * Square(episode.observations(0, 0) - 1);
  EXPECT_GT(episode.Return(), standing_still / 4);
}

TEST(History, ClosedDynamicsHaveTheDerivativesOfTheirStep) {
  Random random(1);
  for (const auto& [steps, delay] : {std::pair{0, 0}, {0, 2}, {1, 0}, {3, 1}}) {
    for (const Vector& max_change : {Vector{}, {0.01, 10}}) {
      const History history(Space::Unbounded(2), Space::Unbounded(2), steps, delay);
      const auto inner = std::make_shared<FeatureDynamics>(
          FourierFeatures(Kernel::kGaussian, Vector(history.Inputs().size(), 2), 16, 1), nullptr,
          Space::Unbounded(2));
      inner->SetWeights(random.Normal(2, 16));
      const DynamicsPtr closed = history.Close(inner, max_change);
      EXPECT_LT(JacobianError(*closed, random.Normal(1, closed->states()).values(), {0.3, -0.2}),
                1e-7);
    }
  }
}

}  // namespace
}  // namespace knr
