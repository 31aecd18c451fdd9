#include "learned_world.h"

#include "core/require.h"
#include "knr/agent/lookahead.h"

namespace knr {
namespace {

// A plan values survival, and compares termination with going on, over about this many steps.
constexpr double kStepsAhead = 50;

// A horizon in the options overrides the problem's. If neither has one, the agent finds its own.
Problem Checked(Problem problem, const AgentOptions& options) {
  problem.Validate();
  problem.horizon = options.Horizon(problem.horizon);
  return problem;
}

}  // namespace

LearnedWorld::LearnedWorld(Problem problem, const AgentOptions& options)
    : problem_(Checked(std::move(problem), options)),
      random_steps_(options.random_steps),
      model_(problem_.observations, problem_.controls, problem_.prior, options.model,
             DeriveSeed(options.seed, "model")),
      reward_(problem_, model_.history(), options),
      termination_(problem_.observations, DeriveSeed(options.seed, "termination")),
      novelty_(problem_.observations, DeriveSeed(options.seed, "novelty")) {
  if (!options.value) return;
  value_.emplace(JoinSpaces(problem_.observations, model_.history().space()),
                 std::pow(options.discount, model_.repeat()), DeriveSeed(options.seed, "value"));
}

void LearnedWorld::SetCost(CostPtr cost) {
  Require(problem_.cost != nullptr, "this agent learns its reward, so it takes no cost");
  Problem changed = problem_;
  changed.cost = std::move(cost);
  changed.Validate();
  problem_ = std::move(changed);
}

void LearnedWorld::Add(const Experience& step) {
  if (step.IsWhole(model_.history())) {
    model_.Add(step.x, Concatenated({step.u, step.memory}), step.next);
  }
  const std::int64_t doubts = reward_.outliers();
  AddOutcome(step);
  if (value_ && (problem_.cost || reward_.outliers() <= doubts)) AddToValue(step);
  // Whoever does not call Refine still gets features on the scale of the data.
  if (!warming_up()) model_.KeepScale();
}

void LearnedWorld::AddOutcome(const Experience& step) {
  const bool has_reward = !std::isnan(step.reward);
  termination_.Add(step.next, step.terminated, has_reward ? step.reward : 0);
  if (step.terminated) {
    RefitTermination();  // the episode is over, so there is time
  } else if (has_reward) {
    reward_.Add(step, NothingPays());
    if (NeedsNovelty()) novelty_.Add(step.next);
  }
}

void LearnedWorld::RefitTermination() {
  termination_.Refit(reward().Mean() > 0,
                     std::max(std::abs(reward().least()), std::abs(reward().most())));
}

std::int64_t LearnedWorld::outliers() const {
  return glitches_ + model_.outliers() + reward_.outliers() + (termination_.has_outlier() ? 1 : 0);
}

void LearnedWorld::AddToValue(const Experience& step) {
  Vector after = Concatenated({step.next, step.memory});
  model_.history().Advance(step.memory.data(), step.x.data(), step.u.data(), step.next.data(),
                           after.data() + step.next.size());
  Scratch scratch;
  const CostPtr cost = GivenCost();
  const double reward =
      cost ? -cost->Running({step.x, step.u, step.next, std::max(0, step.time)}, scratch)
           : step.reward;
  const bool ended = step.terminated || (cost && cost->Survival(step.next, scratch) < 0.5);
  if (std::isfinite(reward)) value_->Add(Concatenated({step.x, step.memory}), reward, after, ended);
}

bool LearnedWorld::Refine() {
  if (termination_.RefitDue()) RefitTermination();
  reward_.Refine();
  if (value_) value_->Refine();
  if (!model_.RefitDue()) return false;
  model_.Refit();
  return true;
}

CostPtr LearnedWorld::GivenCost() const {
  return Repeated(problem_.cost, model_.repeat(), problem_.observations.angles);
}

bool LearnedWorld::NothingPays() const {
  return NeedsNovelty() && (!termination_.prediction() ||
                            termination_.most_reward() <= kStepsAhead * reward().Mean());
}

CostPtr LearnedWorld::MakeCost(bool explores, std::uint64_t seed) const {
  const CostPtr given = GivenCost();
  const double first = reward().first(), width = reward().width();
  CostParts parts{problem_.observations.size(), problem_.controls.size(), model_.history().size(),
                  given};
  if (!given) reward().Describe(seed, parts);
  if (termination_.prediction() && !(given && given->uses().termination)) {
    parts.termination = termination_.prediction();
    if (!given) {  // a given cost holds for the last step too
      parts.least_final = termination_.least_reward();
      parts.most_final = termination_.most_reward();
    }
    parts.reads_termination =
        !given && (width > 0 || parts.least_final != first || parts.most_final != first);
    // If only survival counts, nothing else would keep the system from drifting to the edge.
    if (SurvivalPays() && reward().IgnoresState()) {
      parts.caution = 0.8 * reward().Mean();
      parts.reads_termination = true;
    }
    // A terminal value already counts what survival earns.
    if (!value()) parts.survival_value = kStepsAhead * std::max(0.0, reward().Mean());
  }
  if (explores && NeedsNovelty()) {
    // At first the bonus must outweigh the control cost, or the agent never moves. Once a
    // termination has paid, it need only lead away from where the chance of one is nil, but locally
    // greatest.
    const double unit = width > 0 ? width : first != 0 ? std::abs(first) : 1;
    parts.novelty = novelty_.Draws(DeriveSeed(seed, "novelty"));
    parts.novelty_bonus = (NothingPays() ? 100 : 0.03) * unit;
  }
  const bool adds_nothing = given && !parts.termination && !parts.novelty;
  return WithTerminalValue(adds_nothing ? given : MakeLearnedCost(std::move(parts)), value());
}

void LearnedWorld::Save(Record& record) const {
  Record outcomes;
  reward_.Save(outcomes);
  outcomes.Set("termination", termination_.Save());
  outcomes.Set("novel_states", novelty_.states());
  outcomes.Set("glitches", glitches_);
  record.Set("outcomes", outcomes);
  record.Set("model", model_.Save());
  if (value_) record.Set("value", value_->Save());
}

void LearnedWorld::Restore(const Record& record) {
  const Record outcomes = record.GetChild("outcomes");
  reward_.Restore(outcomes);
  if (outcomes.Has("glitches")) glitches_ = outcomes.GetInt("glitches");
  termination_.Restore(outcomes.GetChild("termination"));
  const Matrix& states = outcomes.GetMatrix("novel_states", -1, problem_.observations.size());
  for (int i = 0; i < states.rows(); ++i) novelty_.Add(states[i]);
  if (value_) value_->Restore(record.GetChild("value"));
}

}  // namespace knr
