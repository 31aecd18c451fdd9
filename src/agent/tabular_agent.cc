#include "knr/agent/tabular_agent.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "core/require.h"
#include "knr/core/random.h"

namespace knr {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Infinite unless every entry is a finite set.
double CountPoints(const Space& space) {
  double count = std::ssize(space.levels) == space.size() ? 1 : kInfinity;
  for (const auto& [entry, levels] : space.levels) count *= static_cast<double>(levels.size());
  return count;
}

int IndexOf(std::string_view name, const Space& space, ConstVectorRef point) {
  RequireFinite(name, point, space.size());
  std::ptrdiff_t index = 0;
  for (const auto& [entry, levels] : space.levels) {
    const auto found = std::ranges::find(levels, point[entry]);
    Require(found != levels.end(), "{}[{}] is {}, which is not one of its values", name, entry,
            point[entry]);
    index = index * std::ssize(levels) + (found - levels.begin());
  }
  return static_cast<int>(index);
}

Vector PointAt(const Space& space, size_t index) {
  Vector point(space.size());
  for (const auto& [entry, levels] : std::views::reverse(space.levels)) {
    point[entry] = levels[index % levels.size()];
    index /= levels.size();
  }
  return point;
}

// A draw from the gamma distribution. Such weights, over their sum, are a draw of the outcomes'
// chances from their Dirichlet posterior. Gamma(a) is Gamma(a + 1)·U^(1/a), and the first factor is
// by the approximation of Wilson and Hilferty.
double DrawWeight(double count, Random& random) {
  const double root = 1 - 1 / (9 * (count + 1)) + random.Normal() / (3 * std::sqrt(count + 1));
  return std::max((count + 1) * std::pow(root, 3) * std::pow(random.Uniform(), 1 / count), 1e-9);
}

}  // namespace

bool TabularAgent::Suits(const Problem& problem, const AgentOptions& options) {
  return CountPoints(problem.observations) * CountPoints(problem.controls) <= kMaxPairs &&
         !problem.prior.features && !problem.prior.nominal && !problem.initial_policy &&
         !problem.is_guarded() && !options.explorer && options.model.map == "default" &&
         options.model.history <= 0 && options.model.delay <= 0 &&
         options.model.Settled().repeat == 1;
}

TabularAgent::TabularAgent(Problem problem, const AgentOptions& options)
    : problem_(std::move(problem)),
      options_(Validated("", options)),
      least_(kInfinity),
      most_(-kInfinity) {
  problem_.Validate();
  Require(!problem_.is_guarded(), "a table keeps no limits and takes no fallback; use an Agent");
  const double states = CountPoints(problem_.observations),
               actions = CountPoints(problem_.controls);
  Require(states * actions <= kMaxPairs,
          "a table takes finite spaces, with at most {} pairs of a state and a control", kMaxPairs);
  actions_ = static_cast<int>(actions);
  table_.resize(static_cast<size_t>(states * actions));
  values_.resize(static_cast<size_t>(states));
}

TabularAgent TabularAgent::Frozen() const {
  TabularAgent frozen = *this;
  frozen.options_.exploration = Exploration::kMean;
  frozen.frozen_ = frozen.stale_ = true;
  return frozen;
}

void TabularAgent::BeginEpisode(const EpisodeStart& start) {
  ++episode_;
  time_ = 0;
  stale_ = true;
  Fill(values_, 0);  // so that a loaded agent, which has none, plans alike
  if (!start.cost || !problem_.cost || start.cost == problem_.cost) return;
  problem_.cost = start.cost;
  least_ = kInfinity, most_ = -kInfinity;
  Scratch scratch;
  for (const auto& [pair, outcomes] : std::views::enumerate(table_)) {
    for (Outcome& outcome : outcomes) {
      const Vector x = PointAt(problem_.observations, pair / actions_);
      const Vector next =
          outcome.next == kTerminated ? x : PointAt(problem_.observations, outcome.next);
      outcome.reward =
          -problem_.cost->Running({x, PointAt(problem_.controls, pair % actions_), next}, scratch);
      least_ = std::min(least_, outcome.reward), most_ = std::max(most_, outcome.reward);
    }
  }
}

bool TabularAgent::IsWild(double reward) const {
  const double margin = 2 * std::max(0.0, most_ - least_);
  return reward < least_ - margin || reward > most_ + margin;
}

std::int64_t TabularAgent::outliers() const {
  return std::ranges::count_if(std::views::join(table_), [&](const Outcome& outcome) {
    return outcome.doubted && least_ <= most_ && IsWild(*outcome.doubted);
  });
}

void TabularAgent::Observe(const Transition& step) {
  const int pair = IndexOf("observation", problem_.observations, step.x) * actions_ +
                   IndexOf("control", problem_.controls, step.u);
  const int reached = IndexOf("next observation", problem_.observations, step.next);
  Scratch scratch;
  const double reward = problem_.cost ? -problem_.cost->Running(step, scratch) : step.reward;
  Require(std::abs(reward) < 1e30, "reward is {}; it must be a finite number", reward);
  ++time_;
  if (frozen_) return;
  std::vector<Outcome>& outcomes = table_[pair];
  const int next = step.terminated ? kTerminated : reached;
  const auto known = std::ranges::find(outcomes, next, &Outcome::next);
  Outcome& outcome = known == outcomes.end() ? outcomes.emplace_back(next) : *known;
  if (problem_.cost || !IsWild(reward)) return Count(reward, outcome);
  // A reward far from all others counts only once the same step has given one twice. Then the
  // smaller is taken, since the other may still have been a glitch.
  const std::optional<double> earlier = std::exchange(outcome.doubted, reward);
  if (!earlier) return;
  if (std::abs(*earlier) > std::abs(reward)) outcome.doubted = earlier;
  Count(std::abs(*earlier) > std::abs(reward) ? reward : *earlier, outcome);
}

void TabularAgent::Count(double reward, Outcome& outcome) {
  const double deviation = reward - outcome.reward;
  outcome.reward += deviation / ++outcome.count;
  squares_ += deviation * (reward - outcome.reward);
  least_ = std::min(least_, reward);
  most_ = std::max(most_, reward);
  stale_ |= std::has_single_bit(static_cast<std::uint64_t>(outcome.count));
}

double TabularAgent::ActionValue(int pair) const {
  double sum = unknown_weight_ * unknown_value_, weights = unknown_weight_;
  for (const Outcome& outcome : table_[pair]) {
    const double ahead = outcome.next == kTerminated ? 0 : values_[outcome.next];
    sum += outcome.weight * (outcome.drawn_reward + options_.Discount(0) * ahead);
    weights += outcome.weight;
  }
  return weights > unknown_weight_ ? sum / weights : unknown_value_;
}

void TabularAgent::Plan() {
  constexpr int kMostSweeps = 2000;
  const bool draws = options_.exploration == Exploration::kThompson;
  const bool explores = draws || options_.exploration == Exploration::kOptimistic;
  double steps = 0, kinds = 0, tried = 0, best_step = 0, best_end = 0;
  for (const std::vector<Outcome>& outcomes : table_) {
    const double before = kinds;
    for (const Outcome& outcome : outcomes) {
      steps += outcome.count;
      kinds += outcome.count > 0 ? 1 : 0;
      double& best = outcome.next == kTerminated ? best_end : best_step;
      best = std::max(best, outcome.reward);
    }
    tried += kinds > before ? 1 : 0;
  }
  // Each pair gets the weight of one more outcome that was never seen. That weight is the mean
  // number of further outcomes that tried pairs have shown, so it vanishes in a deterministic
  // system.
  unknown_weight_ =
      explores ? (kinds - tried + 0.1) / std::max(1.0, std::min(tried, steps - tried)) : 0;
  const double width = steps > 0 ? most_ - least_ : 0, unit = width > 0 ? width : 1;
  unknown_value_ = explores ? best_step / (1 - options_.Discount(0)) + best_end + 0.2 * unit
                            : std::min(0.0, steps > 0 ? least_ : 0) / (1 - options_.Discount(0));

  const double noise = std::sqrt(squares_ / std::max(1.0, steps - kinds));
  std::vector<int> visited;
  for (const auto& [pair, outcomes] : std::views::enumerate(table_)) {
    const int state = static_cast<int>(pair) / actions_;
    if (outcomes.empty()) continue;
    if (visited.empty() || visited.back() != state) visited.push_back(state);
    // The same random numbers all through an episode, so that its draw is held.
    Random random(DeriveSeed(options_.seed, "exploration", episode_), "", pair);
    // Only the ratios of the weights matter, so the unknown outcome's draw scales the others.
    const double scale = draws ? unknown_weight_ / DrawWeight(unknown_weight_, random) : 1;
    for (Outcome& outcome : outcomes) {
      if (outcome.count == 0) continue;
      outcome.weight = draws ? scale * DrawWeight(outcome.count, random) : outcome.count;
      const double deviations = draws ? random.Normal() : explores ? options_.practical_radius : 0;
      outcome.drawn_reward = outcome.reward + deviations * noise / std::sqrt(outcome.count);
    }
  }
  for (const auto& [state, value] : std::views::enumerate(values_)) {
    if (!std::ranges::binary_search(visited, state)) value = unknown_value_;
  }
  double change = kInfinity;
  for (int sweep = 0; sweep < kMostSweeps && change > 1e-6 * unit; ++sweep) {
    change = 0;
    for (const int state : visited) {
      double best = -kInfinity;
      for (int a = 0; a < actions_; ++a) best = std::max(best, ActionValue(state * actions_ + a));
      change = std::max(change, std::abs(best - std::exchange(values_[state], best)));
    }
  }
  stale_ = false;
}

Vector TabularAgent::Act(ConstVectorRef observation) {
  const int first = IndexOf("observation", problem_.observations, observation) * actions_;
  Random random(DeriveSeed(options_.seed, "random controls", episode_), "", time_);
  int best = random.Index(actions_);  // so that ties are broken at random
  if (options_.exploration == Exploration::kRandom) return PointAt(problem_.controls, best);
  if (stale_) Plan();
  for (int tried = 1, start = best; tried < actions_; ++tried) {
    const int action = (start + tried) % actions_;
    if (ActionValue(first + action) > ActionValue(first + best)) best = action;
  }
  return PointAt(problem_.controls, best);
}

}  // namespace knr
