// A file of each format version must open, whole, in every later release.
#include "fuzz/targets.h"
#include "knr/adaptive/adaptive_controller.h"
#include "knr/agent/agent.h"
#include "knr/certificates/certificate.h"
#include "knr/imitation/learned_policy.h"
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

// The same with no termination, and with a value of the state alone, after 160 steps.
TEST(SavedFiles, AnAgentOfVersion1KeepsItsValueUntilItHasACritic) {
  Agent agent = Agent::Load(Agent::Load("data/agent-value-v1.knr").Save());
  ASSERT_TRUE(agent.value() && !agent.world()->policy());
  EXPECT_LT(MaxDifference((*agent.value())(Matrix{{0}, {1}}).values(), Vector{17.54575, 18.63105}),
            1e-4);
  const auto last_state = [](Agent& one) {
    one.BeginEpisode();
    Vector x = {0};
    for (int t = 0; t < 20; ++t) {
      const Vector u = one.Act(x), next = {x[0] + 0.3 * u[0] - 0.2 * std::sin(2 * x[0])};
      one.Observe(x, u, next, {.reward = 1 - Square(x[0] - 1)});
      one.Refine();
      x[0] = next[0];
    }
    return x[0];
  };
  for (int episode = 0; episode < 12; ++episode) last_state(agent);
  Agent frozen = agent.Frozen();
  EXPECT_NEAR(last_state(frozen), 1, 0.3);
  EXPECT_TRUE(agent.world()->policy());
  EXPECT_EQ(agent.model().transitions(), 400);
}

TEST(SavedFiles, AModelOnANetworkOfVersion1Predicts) {
  EXPECT_NEAR(
      Model::Load("data/model-network-v1.knr").Predict(Matrix{{0.5}}, Matrix{{1}}).mean(0, 0),
      0.8 - 0.2 * std::sin(1), 0.02);
}

// It has learned the mismatch 1 + 2z, and its control is within ±5.
TEST(SavedFiles, AControllerOfVersion1StillCorrects) {
  AdaptiveController controller = AdaptiveController::Load("data/controller-v1.knr");
  EXPECT_NEAR(controller.Act(Vector{0.5})[0], 2, 0.01);
  controller.Observe({Vector{0}, Vector{2}});
  EXPECT_EQ(controller.Act(Vector{0.5}, Vector{4})[0], 5);
}

// For x' = (0.5·x₀, 0.8·x₁), whose best ρ is 0.64.
TEST(SavedFiles, ACertificateOfVersion1StillHolds) {
  const Certificate found = Certificate::Load("data/certificate-v1.knr");
  EXPECT_TRUE(found.claim.certified && found.claim.holdout == 50 && found.claim.rate < 0.9);
  const Vector v = found.Value(Matrix{{1, 1}, {0.5, 0.8}});
  EXPECT_TRUE(v[1] > 0 && v[1] < found.claim.rate * v[0]);
}

// Cloned from u = tanh x₀ − x₁, within ±1.
TEST(SavedFiles, APolicyOfVersion1StillActs) {
  const Matrix u = LearnedPolicy::Load("data/policy-v1.knr")(Matrix{{0.5, 0.2}, {1, -1}});
  EXPECT_LT(MaxDifference(u.values(), Vector{std::tanh(0.5) - 0.2, 1}), 0.01);
}

// What the fuzzer does for minutes, for a moment.
TEST(SavedFiles, AChangedByteUnderARightChecksumIsRefusedOrHarmless) {
  for (const auto& file : std::filesystem::directory_iterator("data")) {
    Random random(1);
    const std::string good = ReadFile(file.path(), 1 << 20);
    EXPECT_TRUE(TrySavedFile(good)) << file.path();
    int refused = 0;
    for (int trial = 0; trial < 150; ++trial) {
      std::string bad = good;
      bad[random.Index(static_cast<int>(bad.size()))] = static_cast<char>(random.Bits());
      refused += TrySavedFile(bad) ? 0 : 1;
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace knr
