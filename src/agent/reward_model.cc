#include "reward_model.h"

#include <algorithm>

namespace knr {
namespace {

// What the price of effort is usually made of.
Vector EffortFeatures(const Space& controls, ConstVectorRef u) {
  const Vector rest = controls.Rest();
  Vector features = {1};
  for (int j = 0; j < controls.size(); ++j) {
    const double reach = controls.Reach(j, rest[j]),
                 value = reach > 0 ? (u[j] - rest[j]) / reach : 0;
    features.insert(features.end(), {value, std::abs(value), value * value});
  }
  return features;
}

}  // namespace

RewardModel::RewardModel(const Problem& problem, const History& history,
                         const AgentOptions& options)
    : controls_(problem.controls),
      ceiling_(history.Inputs(), problem.observations.size()),
      by_controls_(1 + 3 * controls_.size(), 1e-10, {1}) {
  if (problem.cost) return;
  // The same kind of features as the dynamics have by default, but with lengthscales and a ridge of
  // their own: a reward is often rough, and depends on states that the dynamics ignore.
  // Most rewards fall off like a quadratic, so that carries them beyond the data.
  const Space inputs = history.Inputs();
  const ModelOptions features{.map = "fourier",
                              .kernel = options.model.kernel,
                              .features = (options.model.features + 1) / 2,
                              .evidence_rows = options.model.evidence_rows};
  regression_.emplace(inputs, 1, Prior{}, features, DeriveSeed(options.seed, "reward"),
                      Trend::kBowl);
}

void RewardModel::Add(const Experience& step, bool whole) {
  if (count() == 0) first_ = step.reward;
  const Vector reward = {step.reward - first_};
  least_ = std::min(least_, reward[0]);
  most_ = std::max(most_, reward[0]);
  sum_ += reward[0];
  by_controls_.Add(EffortFeatures(controls_, step.u), reward);
  if (!regression_ || !whole) return;
  regression_->Add({AsRow(step.Inputs()), AsRow(reward), Matrix{{1}}});
  if (count() >= 8) regression_->KeepScale();
  ceiling_.Update(regression_->rows());
}

void RewardModel::Refine() {
  if (regression_ && width() > 0 && regression_->RefitDue(FitEffort::kEvidence)) {
    regression_->Refit(FitEffort::kEvidence);
  }
}

double RewardModel::Mean() const {
  return first_ + sum_ / std::max(1.0, static_cast<double>(count()));
}

bool RewardModel::IgnoresState() const {
  if (count() == 0) return false;
  const double left = by_controls_.residuals()[0] / static_cast<double>(count());
  if (left <= 1e-8 * Square(width())) return true;
  // What the controls leave is noise unless the state explains more of it than chance would. The
  // bar for twice the log likelihood ratio allows for the fitted lengthscales.
  constexpr int kLeastRows = 50;
  constexpr double kChance = 30;
  if (!regression_ || regression_->evidence_rows() < kLeastRows) return false;
  const Posterior& posterior = regression_->posterior();
  const auto rows = static_cast<double>(posterior.count());
  return rows * std::log(left * rows / posterior.residuals()[0]) < kChance;
}

void RewardModel::Describe(std::uint64_t seed, CostParts& parts) const {
  parts.baseline = first_;
  if (!regression_ || width() == 0) return;
  // Where rewards vary, their slope leads the way, and a guess far from the data only misleads.
  // So the reward counts for less by its uncertainty, which a few posterior draws measure.
  constexpr int kDraws = 3;
  const Posterior& posterior = regression_->posterior();
  const double spread = posterior.noise()[0] / std::sqrt(kDraws);
  Matrix weights = Random(seed, "reward").Normal(1 + kDraws, posterior.features(), spread);
  Fill(weights[0], 0);
  posterior.OffsetMean(weights);
  parts.reward.emplace(regression_->features(), weights.rows()).SetWeights(weights);
  // Plans may expect this much more than the best reward so far, which leads them beyond it.
  const double optimism_margin = 0.2 * width();
  parts.ceiling = ceiling_.Get(optimism_margin);
  parts.least = least_ - width();
  parts.most = most_ + optimism_margin;
}

void RewardModel::Save(Record& record) const {
  if (regression_) record.Set("reward", regression_->Save());
  record.Set("by_controls", by_controls_.Save());
  record.Set("rewards", Vector{first_, least_, most_, sum_});
}

void RewardModel::Restore(const Record& record) {
  if (regression_) {
    regression_->Restore(record.GetChild("reward"));
    ceiling_.Update(regression_->rows());
  }
  by_controls_ = Posterior::Load(record.GetChild("by_controls"));
  const Vector& rewards = record.GetVector("rewards", 4);
  first_ = rewards[0], least_ = rewards[1], most_ = rewards[2], sum_ = rewards[3];
}

}  // namespace knr
