#pragma once

#include <optional>

#include "experience.h"
#include "knr/agent/world_model.h"
#include "model/novelty.h"
#include "model/termination_model.h"
#include "screened_reward.h"
#include "terminal_value.h"

namespace knr {

// The parts of a world model. Only a Learner changes one, and only while nobody else holds it.
class LearnedWorld final : public WorldModel {
 public:
  LearnedWorld(Problem problem, const AgentOptions& options);

  const Problem& problem() const override { return problem_; }
  const Model& model() const override { return model_; }
  FeaturePtr value() const override { return value_ ? value_->map() : nullptr; }
  bool SurvivalPays() const override { return termination_.prediction() && reward().Mean() > 0; }
  std::int64_t outliers() const override;
  std::int64_t revision() const override { return revision_; }
  CostPtr MakeCost(bool explores, std::uint64_t seed) const override;

  // Teaches the step to every part.
  void Add(const Experience& step);
  // Makes the fits that are due, and returns whether the model of the dynamics was among them.
  bool Refine();
  void SetCost(CostPtr cost);
  void SetModel(Model model) { model_ = std::move(model); }
  // For observations that were left out before they came here.
  void CountGlitches(int count) { glitches_ += count; }
  std::int64_t glitches() const { return glitches_; }
  void set_revision(std::int64_t revision) { revision_ = revision; }

  // Whether the model has too few transitions to plan on.
  bool warming_up() const { return !model_.fixed() && model_.transitions() < random_steps_; }

  void Save(Record& record) const;
  // All but the model of the dynamics.
  void Restore(const Record& record);

 private:
  const RewardModel& reward() const { return reward_.model(); }
  void RefitTermination();
  void AddOutcome(const Experience& step);
  void AddToValue(const Experience& step);
  // The problem's cost for one step of the model; null if it has none.
  CostPtr GivenCost() const;
  // Whether the rewards give no hint where to go, so that new states are worth a visit.
  bool NeedsNovelty() const { return reward().IgnoresState() && !SurvivalPays(); }
  // Whether that is so, and no termination has paid either.
  bool NothingPays() const;

  Problem problem_;
  int random_steps_;
  Model model_;
  ScreenedReward reward_;
  TerminationModel termination_;
  Novelty novelty_;
  std::optional<TerminalValue> value_;
  std::int64_t revision_ = 0, glitches_ = 0;
};

}  // namespace knr
