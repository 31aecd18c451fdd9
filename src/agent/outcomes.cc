#include "knr/agent/outcomes.h"

#include <algorithm>

#include "knr/model/standardize.h"
#include "learned_cost.h"

namespace knr {
namespace {

// A plan values survival, and compares termination with going on, over about this many steps.
constexpr double kStepsAhead = 50;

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

Outcomes::Outcomes(const Problem& problem, const History& history, const AgentOptions& options)
    : states_(problem.observations.size()),
      controls_(problem.controls.size()),
      memory_(history.size()),
      control_space_(problem.controls),
      ceiling_(history.Inputs(), states_),
      termination_(problem.observations, DeriveSeed(options.seed, "termination")),
      novelty_(problem.observations, DeriveSeed(options.seed, "novelty")),
      by_controls_(1 + 3 * controls_, 1e-10, {1}) {
  if (problem.cost) return;
  // The same kind of features as the dynamics have by default, but with lengthscales and a ridge of
  // their own: a reward is often rough, and depends on states that the dynamics ignore.
  // Most rewards fall off like a quadratic, so that carries them beyond the data.
  const Space inputs = history.Inputs();
  const ModelOptions features{.map = "fourier",
                              .kernel = options.model.kernel,
                              .features = (options.model.features + 1) / 2,
                              .degree = RewardDegree(StandardColumns(inputs, {}).size()),
                              .evidence_rows = options.model.evidence_rows};
  reward_.emplace(inputs, 1, Prior{}, features, DeriveSeed(options.seed, "reward"));
}

void Outcomes::Add(ConstVectorRef z, bool whole, ConstVectorRef next, const Feedback& feedback) {
  const bool has_reward = !std::isnan(feedback.reward);
  termination_.Add(next, feedback.terminated, has_reward ? feedback.reward : 0);
  if (feedback.terminated)
    return termination_.Refit(MeanReward() > 0);  // the episode is over, so there is time
  if (!has_reward) return;

  if (by_controls_.count() == 0) first_ = feedback.reward;
  const Vector reward = {feedback.reward - first_};
  least_ = std::min(least_, reward[0]);
  most_ = std::max(most_, reward[0]);
  sum_ += reward[0];
  by_controls_.Add(EffortFeatures(control_space_, z.subspan(states_, controls_)), reward);
  if (IgnoresState() && !SurvivalPays()) novelty_.Add(next);
  if (reward_ && whole) {
    reward_->Add({AsRow(z), AsRow(reward), Matrix{{1}}});
    if (by_controls_.count() >= 8) reward_->KeepScale();
    ceiling_.Update(reward_->rows());
  }
}

void Outcomes::Refine() {
  if (termination_.RefitDue()) termination_.Refit(MeanReward() > 0);
  if (reward_ && most_ > least_ && reward_->RefitDue(FitEffort::kEvidence)) {
    reward_->Refit(FitEffort::kEvidence);
  }
}

bool Outcomes::SurvivalPays() const { return termination_.prediction() && MeanReward() > 0; }

double Outcomes::MeanReward() const {
  return first_ + sum_ / std::max(1.0, static_cast<double>(by_controls_.count()));
}

bool Outcomes::IgnoresState() const {
  const auto count = static_cast<double>(by_controls_.count());
  return count > 0 && by_controls_.residuals()[0] <= 1e-8 * count * Square(most_ - least_);
}

bool Outcomes::Sparse() const {
  if (!IgnoresState()) return false;
  if (!termination_.prediction()) return true;
  return MeanReward() <= 0 && termination_.most_reward() <= kStepsAhead * MeanReward();
}

CostPtr Outcomes::MakeCost(const CostPtr& given, Exploration exploration, std::uint64_t seed,
                           bool values_survival) const {
  const bool explores = exploration != Exploration::kMean;
  const double width = most_ - least_;
  CostParts parts{states_, controls_, memory_, given};
  if (!given) parts.baseline = first_;
  if (!given && reward_ && width > 0) {
    // Where rewards vary, their slope leads the way, and a guess far from the data only misleads.
    // So the reward counts for less by its uncertainty, which a few posterior draws measure.
    constexpr int kDraws = 3;
    const Posterior& posterior = reward_->posterior();
    const double spread = posterior.noise()[0] / std::sqrt(kDraws);
    Matrix weights = Random(seed, "reward").Normal(1 + kDraws, posterior.features(), spread);
    Fill(weights[0], 0);
    posterior.OffsetMean(weights);
    parts.reward.emplace(reward_->features(), weights.rows()).SetWeights(weights);
    const double hope = 0.2 * width;  // that leads beyond the best so far
    parts.ceiling = ceiling_.Get(hope);
    parts.least = least_ - width;
    parts.most = most_ + hope;
  }
  if (termination_.prediction() && !(given && given->uses().termination)) {
    parts.termination = termination_.prediction();
    if (!given) {  // a given cost holds for the last step too
      parts.least_final = termination_.least_reward();
      parts.most_final = termination_.most_reward();
    }
    parts.reads_termination =
        !given && (width > 0 || parts.least_final != first_ || parts.most_final != first_);
    // If only survival counts, nothing else would keep the system from drifting to the edge.
    if (SurvivalPays() && IgnoresState()) {
      parts.caution = 0.8 * MeanReward();
      parts.reads_termination = true;
    }
    if (values_survival) parts.survival_value = kStepsAhead * std::max(0.0, MeanReward());
  }
  if (explores && IgnoresState() && !SurvivalPays()) {
    // At first large enough to be worth any effort. Once a termination has paid, just enough to
    // lead away from where its chance is nil but locally greatest.
    parts.novelty = novelty_.Draws(DeriveSeed(seed, "novelty"));
    parts.novelty_bonus = (Sparse() ? 100 : 0.03) * (width > 0     ? width
                                                     : first_ != 0 ? std::abs(first_)
                                                                   : 1);
  }
  if (given && !parts.termination && !parts.novelty) return given;
  return MakeLearnedCost(std::move(parts));
}

Record Outcomes::Save() const {
  Record record;
  if (reward_) record.Set("reward", reward_->Save());
  record.Set("termination", termination_.Save());
  record.Set("novel_states", novelty_.states());
  record.Set("by_controls", by_controls_.Save());
  record.Set("rewards", Vector{first_, least_, most_, sum_});
  return record;
}

void Outcomes::Restore(const Record& record) {
  if (reward_) reward_->Restore(record.GetChild("reward"));
  if (reward_) ceiling_.Update(reward_->rows());
  termination_.Restore(record.GetChild("termination"));
  const Matrix& states = record.GetMatrix("novel_states", -1, states_);
  for (int i = 0; i < states.rows(); ++i) novelty_.Add(states[i]);
  by_controls_ = Posterior::Load(record.GetChild("by_controls"));
  const Vector& rewards = record.GetVector("rewards", 4);
  first_ = rewards[0], least_ = rewards[1], most_ = rewards[2], sum_ = rewards[3];
}

}  // namespace knr
