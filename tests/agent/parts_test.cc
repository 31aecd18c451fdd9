// The parts of an agent, and the loop and the oracle around it.
#include <ranges>

#include "knr/agent/explorer.h"
#include "knr/baselines/baselines.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/oracle.h"
#include "testing.h"

namespace knr {
namespace {

Task ShortPendulum(int steps) {
  Task task = Pendulum();
  task.problem.steps = steps;
  return task;
}

std::vector<Episode> EpisodesOf(const Task& task, Controller& controller, int count) {
  std::vector<Episode> episodes;
  RunEpisodes(
      task, controller,
      {.episodes = count,
       .oracle = false,
       .on_episode = [&](const EpisodeResult&, const Episode& one) { episodes.push_back(one); }});
  return episodes;
}

TEST(Learner, AWorldModelThatWasHandedOutNeverChanges) {
  const Task task = ShortPendulum(30);
  Agent agent(task.problem);
  EpisodesOf(task, agent, 1);
  const WorldModelPtr held = agent.world();
  const std::string before = held->model().Save().ToBytes("model");
  EpisodesOf(task, agent, 2);
  EXPECT_EQ(held->model().Save().ToBytes("model"), before);
  EXPECT_EQ(agent.model().transitions(), 90);
  EXPECT_GT(agent.world()->revision(), held->revision());
}

TEST(Explorer, ARuleThatDrawsFromThePosteriorIsThompsonSampling) {
  const Task task = ShortPendulum(60);
  Agent built_in(task.problem);
  Agent own(task.problem, {.explorer = ExploreBy([](const Posterior& posterior, Random& random) {
                             return posterior.Draw(random);
                           })});
  EXPECT_EQ(EpisodesOf(task, own, 2).back().controls,
            EpisodesOf(task, built_in, 2).back().controls);
  EXPECT_REFUSED(Agent::Load(own.Save(), task.problem), "a rule of your own");

  Agent wrong(task.problem,
              {.explorer = ExploreBy([](const Posterior&, Random&) { return Matrix(1, 1); })});
  EXPECT_REFUSED(EpisodesOf(task, wrong, 1), "shape (1, 1)");
}

TEST(Explorer, BetaIsTheSquareOfTheRadiusThatItUses) {
  const Task task = RandomKnr({}, 1);
  const double variance = Square(task.problem.prior.noise);
  const auto beta = [&](const AgentOptions& options) {
    Agent agent(task.problem, options);
    const double reported = RunEpisodes(task, agent, {.episodes = 1, .oracle = false}).back().beta;
    return options.radius == Radius::kValid ? reported / agent.model().Ball().beta()
                                            : reported / variance;
  };
  EXPECT_NEAR(beta({}), 1, 1e-12);
  EXPECT_NEAR(beta({.exploration = Exploration::kOptimistic}), 2.25, 1e-12);
  EXPECT_NEAR(beta({.exploration = Exploration::kOptimistic, .radius = Radius::kValid}), 1, 1e-12);
  EXPECT_EQ(beta({.exploration = Exploration::kMean}), 0);
}

struct Constant final : Controller {
  Vector Act(ConstVectorRef) override { return {100}; }
  void Observe(const Transition& step) override { total += step.reward, applied = step.u[0]; }

  double total = 0, applied = 0;
};

TEST(RunEpisode, KeepsControlsInTheirSpaceAndTellsTheRewards) {
  const Task task = ShortPendulum(20);
  Constant controller;
  const RegretCurve curve = RunEpisodes(task, controller, {.oracle = false, .total_steps = 50});
  EXPECT_EQ(controller.applied, task.problem.controls.upper[0]);
  ASSERT_EQ(curve.size(), 3);
  EXPECT_EQ(curve[2].steps, 10);
  EXPECT_NEAR(controller.total,
              curve[0].total_reward + curve[1].total_reward + curve[2].total_reward, 1e-9);
}

TEST(Oracle, IsTheSameForEveryController) {
  for (const int horizon : {20, 0}) {
    Task task = ShortPendulum(60);
    task.problem.horizon = horizon;
    const double expected = Oracle(task).Run({.episode = 2}).Return();
    Constant constant;
    Agent plain(task.problem), held(task.problem, {.model = {.repeat = 3}, .value = true});
    for (Controller* controller : std::initializer_list<Controller*>{&constant, &plain, &held}) {
      EXPECT_EQ(RunEpisodes(task, *controller, {.episodes = 2}).back().oracle_reward, expected);
    }
  }
}

TEST(Agent, AFrozenCopyLearnsNothingAndLeavesTheAgentAsItWas) {
  const Task task = Pendulum();
  Agent agent(task.problem);
  EpisodesOf(task, agent, 2);
  const std::string before = agent.Save().ToBytes("agent");
  Agent frozen = agent.Frozen();
  EXPECT_GT(EpisodesOf(task, frozen, 1).back().observations(200, 0), 0.99);
  EXPECT_EQ(frozen.model().transitions(), agent.model().transitions());
  EXPECT_EQ(agent.Save().ToBytes("agent"), before);
}

TEST(Agent, EachChoiceCanBePinned) {
  Task task = ShortPendulum(50);
  task.problem.horizon = 0;
  Agent first(task.problem);
  EpisodesOf(task, first, 1);
  AgentOptions options{.seed = 1};
  for (const Choice& choice : first.Choices()) {
    FieldsOf("", options)
        .Set(
            {{choice.option, std::visit([](const auto& v) { return ToString(v); }, choice.value)}});
  }
  Agent pinned(task.problem, options);
  EpisodesOf(task, pinned, 3);
  const std::vector<Choice> wanted = first.Choices(), found = pinned.Choices();
  ASSERT_EQ(found.size(), 4);
  EXPECT_EQ(found[0].value, wanted[0].value);
  EXPECT_LT(MaxDifference(std::get<Vector>(found[1].value), std::get<Vector>(wanted[1].value)),
            1e-9);
  ASSERT_EQ(wanted.size(), 8);  // the structure too, which a pinned agent does not search for
  EXPECT_EQ(found[2].value, wanted[6].value);
  EXPECT_EQ(found[3].value, wanted[7].value);
  EXPECT_REFUSED(Agent(task.problem, {.model = {.lengthscales = {1}}}), "4 lengthscales");
}

TEST(Baselines, EpsilonGreedyAppliesItsShareOfRandomControls) {
  const Task task = RandomKnr({}, 1);
  Agent mean(task.problem, {.exploration = Exploration::kMean}),
      never(task.problem, {.explorer = EpsilonGreedy({0})});
  EXPECT_EQ(EpisodesOf(task, never, 2).back().controls, EpisodesOf(task, mean, 2).back().controls);

  Agent random(task.problem, {.exploration = Exploration::kRandom}),
      some(task.problem, {.explorer = EpsilonGreedy({0.3})});
  int same = 0, steps = 0;
  for (const auto& [a, b] :
       std::views::zip(EpisodesOf(task, some, 30), EpisodesOf(task, random, 30))) {
    for (int t = 0; t < a.steps(); ++t, ++steps)
      same += a.controls(t, 0) == b.controls(t, 0) ? 1 : 0;
  }
  EXPECT_NEAR(1.0 * same / steps, 0.3, 0.06);
}

TEST(Baselines, ExploreThenCommitPlansOnWhatItKnewThen) {
  const Task task = RandomKnr({}, 1);
  Agent committing(task.problem, {.explorer = ExploreThenCommit({2})});
  Agent random(task.problem, {.exploration = Exploration::kRandom});
  const std::vector<Episode> episodes = EpisodesOf(task, committing, 4);
  EXPECT_EQ(episodes[1].controls, EpisodesOf(task, random, 2)[1].controls);
  Agent frozen = random.Frozen();
  EXPECT_EQ(episodes[3].controls, EpisodesOf(task, frozen, 4)[3].controls);
}

TEST(Baselines, TheEnsembleLearnsWithAGivenCostOrWithout) {
  for (const bool given : {true, false}) {
    Task task = ShortPendulum(100);
    task.start = [](Random&) { return Vector{-1, 0, 0}; };
    Problem problem = task.problem;
    if (!given) problem.cost = nullptr;
    const auto ensemble = MakeEnsemble(
        problem, {.model = {.features = 96}, .planner = {.samples = 128}}, {.members = 2});
    const std::vector<Episode> episodes = EpisodesOf(task, *ensemble, 6);
    EXPECT_LT(episodes[0].Return(), -600);
    EXPECT_GT(std::max(episodes[4].Return(), episodes[5].Return()), -480);
  }
}

}  // namespace
}  // namespace knr
