// Two baselines that explore by random controls, and otherwise plan on the mean.
#include "knr/agent/explorer.h"
#include "knr/baselines/baselines.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

std::unique_ptr<Explorer> MakeGreedy() { return MakeExplorer({.exploration = Exploration::kMean}); }

class Dithering final : public Explorer {
 public:
  explicit Dithering(double epsilon) : epsilon_(epsilon) {}

  void Reset(const WorldModelPtr& world, int episode) override { greedy_->Reset(world, episode); }
  std::optional<Vector> Interject(const Situation& now) override {
    if (now.Stream("epsilon").Uniform() < epsilon_) return now.RandomControl();
    return std::nullopt;
  }
  Hypothesis Choose(const Situation& now) override { return greedy_->Choose(now); }

 private:
  double epsilon_;
  std::unique_ptr<Explorer> greedy_ = MakeGreedy();
};

class Committing final : public Explorer {
 public:
  explicit Committing(int episodes) : episodes_(episodes) {}

  void Reset(const WorldModelPtr& world, int episode) override {
    if (episode > episodes_ && !committed_) committed_ = world;
    greedy_->Reset(world, episode);
  }
  std::optional<Vector> Interject(const Situation& now) override {
    if (!committed_) return now.RandomControl();
    return std::nullopt;
  }
  Hypothesis Choose(const Situation& now) override {
    Situation then = now;
    then.world = committed_;
    Hypothesis hypothesis = greedy_->Choose(then);
    // A given cost may change from one episode to the next.
    if (now.world->problem().cost != committed_->problem().cost) {
      hypothesis.cost = now.world->MakeCost(false, now.seed);
    }
    return hypothesis;
  }

 private:
  int episodes_;
  WorldModelPtr committed_;
  std::unique_ptr<Explorer> greedy_ = MakeGreedy();
};

}  // namespace

void EpsilonGreedyOptions::List(Fields& fields) {
  fields.Add("epsilon", epsilon, 0, 1, "The share of steps that get a random control.");
}

void ExploreThenCommitOptions::List(Fields& fields) {
  fields.Add("explore_episodes", explore_episodes, 1, kMaxEpisodes,
             "How many episodes have random controls.");
}

ExplorerFactory EpsilonGreedy(const EpsilonGreedyOptions& options) {
  return [epsilon = Validated("agent", options).epsilon](const AgentOptions&) {
    return std::make_unique<Dithering>(epsilon);
  };
}

ExplorerFactory ExploreThenCommit(const ExploreThenCommitOptions& options) {
  return [episodes = Validated("agent", options).explore_episodes](const AgentOptions&) {
    return std::make_unique<Committing>(episodes);
  };
}

}  // namespace knr
