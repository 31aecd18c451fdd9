#include "knr/agent/lookahead.h"

#include "dynamics_laws.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/episodes.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

TEST(Repeated, HoldsTheControlAndSumsTheCost) {
  const Task task = Pendulum();
  const Vector x = {0, 1, 0.5}, u = {1};
  const Dynamics& once = *task.dynamics;
  EXPECT_EQ((*Repeated(task.dynamics, 3))(x, u), once(once(once(x, u), u), u));

  // From 0 to 4 the states are 0, 1, 2 and 3. As an angle, from 3 to −3 they go through π.
  Scratch scratch;
  const CostPtr square = QuadraticCost({{1}, {1}});
  EXPECT_DOUBLE_EQ(Repeated(square, 4, {})->Running({Vector{0}, Vector{1}, Vector{4}}, scratch),
                   14 + 4);
  EXPECT_DOUBLE_EQ(
      Repeated(square, 2, std::array{0})->Running({Vector{3}, Vector{0}, Vector{-3}}, scratch),
      9 + kPi * kPi);
  ExpectConsistent(*Repeated(square, 4, {}), Random(1).Normal(3, 3));
}

TEST(WithTerminalValue, TakesTheValueOffTheLastState) {
  const CostPtr cost =
      WithTerminalValue(QuadraticCost({{1}, {1}, {2}}), Scale(IdentityFeatures(1), 5));
  Scratch scratch;
  EXPECT_DOUBLE_EQ(cost->Terminal(Vector{3}, scratch), 18 - 15);
  ExpectConsistent(*cost, Random(1).Normal(3, 2));
}

TEST(Agent, LearnsWithTrainedFeaturesAValueAndHeldControls) {
  const Task task = Pendulum();
  Agent agent(task.problem, {.model = {.map = "network", .repeat = 2}, .seed = 1, .value = true});
  const RegretCurve curve = RunEpisodes(task, agent, {.episodes = 12, .seed = 1, .oracle = false});
  EXPECT_GT(curve[9].total_reward + curve[10].total_reward + curve[11].total_reward, -3 * 350);

  const TemporaryFile file;
  agent.Save(file.path);
  Agent loaded = Agent::Load(file.path, task.problem);
  for (Agent* one : {&agent, &loaded}) one->BeginEpisode();
  Vector x = {-1, 0, 0}, held;
  for (int t = 0; t < 6; ++t) {
    const Vector u = agent.Act(x), next = (*task.dynamics)(x, u);
    EXPECT_EQ(loaded.Act(x), u);
    EXPECT_TRUE(t % 2 == 0 || u == held);
    for (Agent* one : {&agent, &loaded}) one->Observe(x, u, next);
    x = next, held = u;
  }
}

TEST(Posterior, WithBlocksEachOutputIsARegressionOfItsOwn) {
  Random random(1);
  const Matrix phi = random.Normal(9, 6), y = random.Normal(9, 2);
  Posterior both(6, 0.5, {1, 1}, true);
  both.AddRows(phi, y);
  Matrix expected(2, 6);
  for (int j = 0; j < 2; ++j) {
    Posterior one(3, 0.5, {1});
    one.AddRows(phi.Cols(3 * j, 3), y.Cols(j, 1));
    Copy(one.Mean(), expected.Rows(j, 1).Cols(3 * j, 3));
  }
  EXPECT_LT(MaxDifference(both.Mean(), expected), 1e-12);
  EXPECT_EQ(both.Draw(random)(0, 4), 0);
}

}  // namespace
}  // namespace knr
