#include "value_learner.h"

#include <utility>

#include "core/require.h"

namespace knr {
namespace {

// map·factors + offsets, entry by entry.
FeaturePtr Affine(const FeaturePtr& map, const Vector& factors, const Vector& offsets) {
  Network layer({map->size(), map->size()}, Network::Activation::kRelu, true, 0);
  Matrix weights(map->size(), map->size());
  for (int j = 0; j < map->size(); ++j) weights(j, j) = factors[j];
  Copy(Concatenated({weights.values(), offsets}), layer.mutable_parameters());
  return Compose(NetworkFeatures(std::move(layer), 1), map);
}

// Random signs: for any v, ‖signs·v‖² is in proportion to ‖v‖² on average.
WeightedFeatures LeverageProbes(const Model& model, Random random) {
  constexpr int kProbes = 8;
  const Posterior& posterior = model.posterior();
  Matrix offsets(posterior.outputs() + kProbes, posterior.features());
  const MatrixRef signs = offsets.Rows(posterior.outputs(), kProbes);
  for (int i = 0; i < kProbes; ++i) {
    for (double& sign : signs[i]) sign = random.Index(2) == 0 ? 1 : -1;
  }
  posterior.OffsetMean(offsets);
  WeightedFeatures probes(model.features(), kProbes);
  probes.SetWeights(signs);
  return probes;
}

}  // namespace

ValueLearner::ValueLearner(const Problem& problem, Space states, const ReplayBuffer& replay,
                           const AgentOptions& options)
    : states_(std::move(states)),
      controls_(problem.controls),
      discount_(std::pow(options.Discount(problem.steps), options.model.Settled().repeat)),
      updates_a_step_(options.updates),
      explores_(options.explorer || options.exploration != Exploration::kMean),
      seed_(DeriveSeed(options.seed, "value")),
      poll_(options.model.poll),
      scales_(states_, controls_, replay, replay.size()),
      outcomes_(scales_.standardize->size(), controls_.size(), problem.cost.get(), seed_),
      actor_critic_(scales_.standardize->size(), controls_.size(), discount_, seed_),
      imagination_(states_.size(), controls_.size()),
      // Catching up on a long past would hold up the system for minutes.
      trained_rows_(std::max(0, replay.size() - 2000)) {}

void ValueLearner::Train(const Context& context) {
  const ReplayBuffer& replay = context.replay;
  const bool first_termination = !scales_.terminates && !replay.terminations().empty();
  if (first_termination || replay.size() > scales_.rows + scales_.rows / 20) {
    const Scales before = std::exchange(scales_, Scales(states_, controls_, replay, replay.size()));
    actor_critic_.Rescale(before, scales_);
  }
  if (scales_.terminates) actor_critic_.AddSecondCritic();

  const int outcome_updates = (updates_a_step_ + 1) / 2;
  for (int row = trained_rows_; row < replay.size(); ++row) {
    for (int i = 0; i < outcome_updates; ++i) {
      outcomes_.Train(replay, scales_, context.final_rewards,
                      DeriveSeed(DeriveSeed(seed_, "outcomes", row), "", i), scratch_);
    }
  }
  DescribeCost(context);
  for (; trained_rows_ < replay.size(); ++trained_rows_) {
    if (poll_) poll_();
    Update(context, trained_rows_);
  }
  MakeMaps();
}

void ValueLearner::Update(const Context& context, int rows) {
  // The bonus is relative to the usual deviation, so it would never fade by itself.
  constexpr double kBonus = 0.3, kFadingRows = 10'000;
  const std::uint64_t seed = DeriveSeed(seed_, "updates", rows);
  // With something to lose and to gain, a far-sighted critic never dares to leave the first safe
  // state that it finds. So it starts short-sighted.
  constexpr double kLeastStepsAhead = 20, kRowsForAStepAhead = 60;
  const double ahead = std::max(kLeastStepsAhead, rows / kRowsForAStepAhead);
  actor_critic_.set_discount(context.stakes == Stakes::kBoth ? std::min(discount_, 1 - 1 / ahead)
                                                             : discount_);
  std::optional<WeightedFeatures> probes;
  if (explores_ && context.stakes != Stakes::kNothingToGain)
    probes = LeverageProbes(context.model, Random(seed, "probes"));
  const Imagination::World world{context.model,
                                 context.dynamics,
                                 MakeLearnedCost(cost_parts_),
                                 context.given != nullptr,
                                 context.final_rewards,
                                 context.chance_to_imagine,
                                 probes ? &*probes : nullptr,
                                 kBonus / std::sqrt(std::max(1.0, rows / kFadingRows))};
  for (int update = 0; update < updates_a_step_; ++update) {
    imagination_.Teach(world, context.replay, scales_, DeriveSeed(seed, "", update), actor_critic_,
                       scratch_);
  }
  constexpr double kMostSettlingRows = 100;
  actor_critic_.Settle(1 / std::clamp(rows / 50.0, 1.0, kMostSettlingRows));
}

void ValueLearner::DescribeCost(const Context& context) {
  // A little beyond the best reward so far, so that plans still see a slope there.
  const double margin = 0.2 * scales_.reward_unit;
  cost_parts_ = {.states = states_.size(),
                 .controls = controls_.size(),
                 .given = context.given,
                 .least = context.rewards[0] - margin - scales_.reward_offset,
                 .most = context.rewards[1] + margin - scales_.reward_offset};
  outcomes_.Describe(scales_, context.final_rewards, cost_parts_);
}

void ValueLearner::StopExploring(const Context& context) {
  constexpr int kRows = 300;
  if (!std::exchange(explores_, false)) return;
  for (int i = 0; i < kRows; ++i) {
    if (poll_) poll_();
    Update(context, trained_rows_ + i);
  }
  MakeMaps();
}

void ValueLearner::MakeMaps() {
  const auto age = explores_ ? ActorCritic::Age::kLatest : ActorCritic::Age::kSettled;
  const FeaturePtr action = actor_critic_.Policy(age);
  policy_ = OnColumns(Affine(action, scales_.control_reaches, scales_.control_centres),
                      states_.size(), scales_.columns);
  value_ = OnColumns(Affine(actor_critic_.Value(action, age), {scales_.reward_unit},
                            {scales_.reward_offset / (1 - discount_)}),
                     states_.size(), scales_.columns);
}

Record ValueLearner::Save() const {
  Record record;
  record.Set("scaled_rows", scales_.rows);
  record.Set("trained_rows", trained_rows_);
  record.Set("outcomes", outcomes_.Save());
  record.Set("networks", actor_critic_.Save());
  record.Set("imagination", imagination_.Save());
  return record;
}

void ValueLearner::Restore(const Record& record, const Context& context) {
  const int scaled_rows = record.GetInt("scaled_rows"), rows = context.replay.size();
  trained_rows_ = record.GetInt("trained_rows");
  Require(scaled_rows >= 1 && scaled_rows <= rows && trained_rows_ >= 0 && trained_rows_ <= rows,
          "the saved critic does not fit the saved steps");
  scales_ = Scales(states_, controls_, context.replay, scaled_rows);
  outcomes_.Restore(record.GetChild("outcomes"));
  actor_critic_.Restore(record.GetChild("networks"));
  imagination_.Restore(record.GetChild("imagination"));
  DescribeCost(context);
  MakeMaps();
}

}  // namespace knr
