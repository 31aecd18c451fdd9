// A file of each format version must open, whole, in every later release.
#include "knr/agent/agent.h"
#include "testing.h"

namespace knr {
namespace {

// Fitted to 60 steps of x' = x + 0.3·u − 0.2·sin 2x, with 16 features.
TEST(SavedFiles, AModelOfVersion1PredictsAndGoesOnLearning) {
  Model model = Model::Load("data/model-v1.knr");
  EXPECT_EQ(model.transitions(), 60);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_NEAR(model.Predict(Matrix{{0.5}}, Matrix{{1}}).mean(0, 0), 0.8 - 0.2 * std::sin(1),
                2e-3);
    model.Add(Vector{0}, Vector{0}, Vector{0});
    model.Refit();
  }
}

// On the same system, with the reward 1 − (x − 1)² learned, and termination seen past x = 1.5.
TEST(SavedFiles, AnAgentOfVersion1StillControls) {
  Agent agent = Agent::Load("data/agent-v1.knr");
  Scratch scratch;
  const CostPtr cost = agent.MeanCost();
  EXPECT_NEAR(cost->Running({Vector{0.2}, Vector{0}, Vector{0.12}}, scratch), -0.36, 0.01);
  EXPECT_GT(cost->Survival(Vector{0.5}, scratch), 0.99);
  EXPECT_LT(cost->Survival(Vector{2}, scratch), 0.1);

  agent.BeginEpisode();
  Vector x = {0};
  for (int t = 0; t < 20; ++t) {
    const Vector u = agent.Act(x), next = {x[0] + 0.3 * u[0] - 0.2 * std::sin(2 * x[0])};
    agent.Observe(x, u, next, {.reward = 1 - Square(x[0] - 1)});
    x = next;
  }
  EXPECT_NEAR(x[0], 0.8, 0.25);  // towards the goal, with a margin from the edge
}

}  // namespace
}  // namespace knr
