#pragma once

#include <optional>

#include "change_watch.h"
#include "experience.h"
#include "knr/agent/world_model.h"
#include "model/novelty.h"
#include "model/termination_model.h"
#include "screened_reward.h"
#include "trust.h"
#include "value_learner.h"

namespace knr {

// The parts of a world model. Only a Learner changes one, and only while nobody else holds it.
class LearnedWorld final : public WorldModel {
 public:
  LearnedWorld(Problem problem, const AgentOptions& options);

  const Problem& problem() const override { return problem_; }
  const Model& model() const override { return model_; }
  FeaturePtr value() const override { return critic_ ? critic_->value() : inherited_value_; }
  FeaturePtr policy() const override { return critic_ ? critic_->policy() : nullptr; }
  int trusted_steps() const override {
    return trust_.verdict() ? trust_.verdict()->close_steps : -1;
  }
  Choice CriticChoice() const override;
  bool SurvivalPays() const override { return termination_.prediction() && reward().Mean() > 0; }
  std::int64_t outliers() const override;
  std::int64_t revision() const override { return revision_; }
  CostPtr MakeCost(bool explores, std::uint64_t seed) const override;

  // Teaches the step to every part.
  void Add(const Experience& step);
  // Makes the fits that are due, and returns whether that may have changed how far to plan.
  bool Refine();
  // Whether steps are waiting to be held against the model, and doing that.
  bool holds_steps_out() const { return trust_.is_open(); }
  void JudgeHeldOutSteps();
  void SetCost(CostPtr cost);
  void StopExploring() {
    if (critic_) critic_->StopExploring(CriticContext());
  }
  void SetModel(Model model) { model_ = std::move(model); }
  void SetFindings(Findings findings) { model_.SetFindings(std::move(findings)); }
  // For observations that were left out before they came here.
  void CountGlitches(int count) { glitches_ += count; }
  std::int64_t glitches() const { return glitches_; }
  // Gives it a revision that no world has had.
  void Revise();

  // Whether the model has too few transitions to plan on.
  bool warming_up() const;
  int changes() const override { return changes_; }

  void Save(Record& record) const;
  // All but the model of the dynamics.
  void Restore(const Record& record);

 private:
  const RewardModel& reward() const { return reward_.model(); }
  void RefitTermination();
  void AddOutcome(const Experience& step);
  void AddToReplay(const Experience& step);
  void AddToModel(const Experience& step);
  bool KeepsReplay() const;
  bool HasTerminated() const { return termination_.least_reward() <= termination_.most_reward(); }
  bool WantsCritic() const;
  ValueLearner::Stakes WhatIsAtStake() const;
  void MakeCritic();
  ValueLearner::Context CriticContext() const;
  // The cost of a step, with no termination, value or exploration that was learned.
  CostParts RewardParts(std::uint64_t seed) const;
  void InheritValue(const Record& record);
  // The problem's cost for one step of the model; null if it has none.
  CostPtr GivenCost() const;
  // Whether the rewards give no hint where to go, so that new states are worth a visit.
  bool NeedsNovelty() const { return !critic_ && reward().IgnoresState() && !SurvivalPays(); }
  // Whether that is so, and no termination has paid either.
  bool NothingPays() const;

  Problem problem_;
  AgentOptions options_;
  Model model_;
  ScreenedReward reward_;
  TerminationModel termination_;
  Novelty novelty_;
  ReplayBuffer replay_;
  Trust trust_;
  ChangeWatch change_watch_;
  int changes_ = 0;
  std::optional<ValueLearner> critic_;
  std::string critic_reason_;
  int critic_step_ = 0;  // at which it started
  // From a file of knr 0.3: a value that serves until there is a critic, and the rows of the replay
  // that came with it.
  FeaturePtr inherited_value_;
  int inherited_rows_ = 0;
  std::int64_t revision_ = 0, glitches_ = 0;
};

}  // namespace knr
