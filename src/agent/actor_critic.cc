#include "actor_critic.h"

#include <numeric>
#include <ranges>

#include "core/kernels.h"
#include "core/require.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

// Two critics count as their mean, moved by this share of the way to the lower one.
constexpr double kPessimism = 0.6;

Trainer MakeTrainer(int inputs, int outputs, double last_scale, std::uint64_t seed) {
  constexpr int kWidth = 128;
  Network network({inputs, kWidth, kWidth, outputs}, Network::Activation::kNormalizedRelu, true,
                  seed);
  for (double& weight : network.mutable_parameters().last((kWidth + 1) * size_t{1} * outputs))
    weight *= last_scale;
  return {std::move(network), {}};
}

// A network with no biases, whose two layers are given.
FeaturePtr TwoLayers(const Matrix& first, Network::Activation activation, const Matrix& second) {
  Network network({first.rows(), first.cols(), second.cols()}, activation, false, 0);
  Copy(Concatenated({first.values(), second.values()}), network.mutable_parameters());
  return NetworkFeatures(std::move(network), 2);
}

// An action is tanh(mean + deviation·noise). The policy's outputs are the means, and then numbers
// that tanh squeezes into the logarithms of the deviations.
class Draw {
 public:
  Draw(const Tile* outputs, int controls, std::uint64_t key, Tile* actions, Scratch::Frame& frame)
      : actions_(actions, controls),
        offsets_(frame.Take<Tile>(controls)),
        squeezed_(frame.Take<Tile>(controls)) {
    constexpr double kLogRootTwoPi = 0.9189;
    ActiveKernels().bell_noise(key, controls, offsets_.data());
    for (int j = 0; j < controls; ++j) {
      squeezed_[j] = tanh(outputs[controls + j] + 0.3);
      const Tile log_deviation = kMiddleLog + kLogReach * squeezed_[j];
      log_density_ -= 0.5 * Square(offsets_[j]) + log_deviation + kLogRootTwoPi;
      offsets_[j] *= exp(log_deviation);
      actions[j] = tanh(outputs[j] + offsets_[j]);
      log_density_ -= log(1 + kLeastSlope - Square(actions[j]));
    }
  }

  const Tile& log_density() const { return log_density_; }

  // The slopes, by the policy's outputs, of weight·(temperature·log density − value).
  void Slopes(const Tile& weight, double temperature, std::span<const Tile> value_slopes,
              std::span<Tile> slopes) const {
    for (size_t j = 0; j < actions_.size(); ++j) {
      const Tile& action = actions_[j];
      const Tile flatness = 1 - Square(action);
      slopes[j] = weight * flatness *
                  (2 * temperature * action / (flatness + kLeastSlope) - value_slopes[j]);
      slopes[actions_.size() + j] =
          (slopes[j] * offsets_[j] - weight * temperature) * kLogReach * (1 - Square(squeezed_[j]));
    }
  }

 private:
  static constexpr double kMiddleLog = -1.5, kLogReach = 3.5, kLeastSlope = 1e-6;

  std::span<const Tile> actions_;
  std::span<Tile> offsets_, squeezed_;
  Tile log_density_{0};
};

void Follow(const LayerMatrices& leader, float rate, LayerMatrices& follower) {
  for (auto&& [from, to] : std::views::zip(leader, follower)) {
    internal::Vectorized([rate, from = from.values(), to = to.values()] {
#pragma GCC ivdep
      for (size_t i = 0; i < to.size(); ++i) to[i] += rate * (from[i] - to[i]);
    });
  }
}

// The network's first inputs were the columns `before`. It gives the same outputs on those `after`.
void RescaleInputs(const std::vector<InputColumn>& before, const std::vector<InputColumn>& after,
                   TileNetwork& network) {
  const FloatRef layer = network.parameters()[0];
  for (int j = 0; j < std::ssize(before); ++j) {
    if (before[j].scale == 0 || after[j].scale == 0) continue;
    // A state that had hardly moved says nothing of its effect over a far wider range.
    constexpr double kMostFactor = 10;
    const double factor = std::min(before[j].scale / after[j].scale, kMostFactor);
    const double shift = factor * after[j].scale * (after[j].centre - before[j].centre);
    for (auto&& [weight, bias] : std::views::zip(layer[j], layer[layer.rows - 1])) {
      bias += static_cast<float>(shift * weight);
      weight *= static_cast<float>(factor);
    }
  }
}

}  // namespace

ActorCritic::ActorCritic(int states, int controls, double discount, std::uint64_t seed)
    : states_(states),
      controls_(controls),
      discount_(discount),
      value_unit_(1 / std::sqrt(1 - discount)),
      seed_(seed),
      policy_(MakeTrainer(states, 2 * controls, 0.01, DeriveSeed(seed, "policy"))),
      settled_policy_(policy_.tiles()),
      log_temperature_(std::log(0.1)) {
  AddCritic();
}

void ActorCritic::AddCritic() {
  const Trainer trainer =
      MakeTrainer(states_ + controls_, 1, 0.1, DeriveSeed(seed_, "critic", critics_.size()));
  critics_.push_back({trainer, trainer.tiles(), trainer.tiles()});
}

void ActorCritic::AddSecondCritic() {
  if (critics_.size() == 1) AddCritic();
}

void ActorCritic::Rescale(const Scales& before, const Scales& after) {
  RescaleInputs(before.columns, after.columns, policy_.tiles());
  RescaleInputs(before.columns, after.columns, settled_policy_);
  const double factor = before.reward_unit / after.reward_unit;
  const double shift = (before.reward_offset - after.reward_offset) /
                       (after.reward_unit * value_unit_ * (1 - discount_));
  for (Critic& critic : critics_) {
    for (TileNetwork* network : {&critic.trainer.tiles(), &critic.target, &critic.settled}) {
      RescaleInputs(before.columns, after.columns, *network);
      const FloatRef last = network->parameters().back();
      for (int i = 0; i < last.rows; ++i) last(i, 0) *= static_cast<float>(factor);
      last(last.rows - 1, 0) += static_cast<float>(shift);
    }
  }
}

void ActorCritic::SetGradients(int shard, const Steps& steps, std::uint64_t key, Scratch& scratch) {
  Scratch::Frame frame(scratch);
  const double temperature = std::exp(log_temperature_);
  const TileNetwork::Pass acted = policy_.tiles().Forward(steps.next, frame);
  const Draw draw(acted.outputs, controls_, key, steps.next + states_, frame);

  // One pass of each target network serves both the critics' targets and the policy's gradient.
  std::array<TileNetwork::Pass, 2> ahead;
  for (size_t i = 0; i < critics_.size(); ++i)
    ahead[i] = critics_[i].target.Forward(steps.next, frame);
  std::array<Tile, 2> weights = {Tile(value_unit_), Tile(0)};
  if (critics_.size() == 2) {
    weights[1] = value_unit_ / 2 *
                 Select(*ahead[1].outputs < *ahead[0].outputs, 1 + kPessimism, 1 - kPessimism);
    weights[0] -= weights[1];
  }
  Tile future = -temperature * draw.log_density();
  for (size_t i = 0; i < critics_.size(); ++i) future += weights[i] * *ahead[i].outputs;
  const Tile target = steps.reward + discount_ * steps.alive * future;
  for (Critic& critic : critics_) {
    Scratch::Frame inner(scratch);
    const TileNetwork::Pass pass = critic.trainer.tiles().Forward(steps.now, inner);
    const Tile slope = (*pass.outputs - target / value_unit_) / Trainer::kBatch;
    critic.trainer.SetGradient(shard, pass, &slope, scratch);
  }
  if (!policy_learns()) return;

  const std::span<Tile> value_slopes = frame.Take<Tile>(controls_),
                        part = frame.Take<Tile>(controls_);
  std::ranges::fill(value_slopes, Tile(0));
  for (size_t i = 0; i < critics_.size(); ++i) {
    critics_[i].target.InputSlopes(ahead[i], &weights[i], part, scratch);
    for (int j = 0; j < controls_; ++j) value_slopes[j] += part[j];
  }
  const std::span<Tile> slopes = frame.Take<Tile>(std::ptrdiff_t{2} * controls_);
  draw.Slopes(Select(steps.alive > 0.5, 1.0 / Trainer::kBatch, 0), temperature, value_slopes,
              slopes);
  policy_.SetGradient(shard, acted, slopes.data(), scratch);
  log_densities_[shard] =
      std::ranges::fold_left(draw.log_density().lanes, 0.0, std::plus()) / kTileSize;
}

void ActorCritic::Step() {
  constexpr double kRate = 1e-3, kDecay = 0.01;
  constexpr float kTargetRate = 0.05F;
  const int critics = static_cast<int>(critics_.size());
  ParallelFor(critics + (policy_learns() ? 1 : 0), [&](int i, int) {
    if (i == critics) return policy_.Step(kRate, kDecay);
    critics_[i].trainer.Step(kRate, kDecay);
    Follow(critics_[i].trainer.tiles().parameters(), kTargetRate, critics_[i].target.parameters());
  });
  if (policy_learns()) {
    // The temperature holds the entropy at −½ for each control.
    constexpr double kTemperatureRate = 3e-3, kLeastLog = -12, kLogDensity = 0.5;
    const double excess =
        std::ranges::fold_left(log_densities_, 0.0, std::plus()) / Trainer::kShards / controls_ -
        kLogDensity;
    log_temperature_ = std::max(
        kLeastLog, log_temperature_ + kTemperatureRate * std::clamp(4 * excess, -1.0, 1.0));
  }
  ++updates_;
}

void ActorCritic::Settle(double share) {
  const auto rate = static_cast<float>(share);
  Follow(policy_.tiles().parameters(), rate, settled_policy_.parameters());
  for (Critic& critic : critics_)
    Follow(critic.target.parameters(), rate, critic.settled.parameters());
}

FeaturePtr ActorCritic::Policy(Age age) const {
  const TileNetwork& network = age == Age::kLatest ? policy_.tiles() : settled_policy_;
  Matrix means = Matrix::Identity(controls_);
  means.Resize(2 * controls_);
  return Compose(TwoLayers(means, Network::Activation::kTanh, Matrix::Identity(controls_)),
                 NetworkFeatures(policy_.Like(network), network.layers()));
}

FeaturePtr ActorCritic::Value(const FeaturePtr& policy, Age age) const {
  std::vector<FeaturePtr> maps;
  for (const Critic& critic : critics_) {
    const TileNetwork& network = age == Age::kLatest ? critic.target : critic.settled;
    maps.push_back(NetworkFeatures(critic.trainer.Like(network), network.layers()));
  }
  // The units are ±(a + b) and ±(a − b), of which max(·, 0) keeps one each.
  constexpr double kGap = -kPessimism / 2;
  const FeaturePtr critic =
      maps.size() == 1
          ? maps[0]
          : Compose(TwoLayers({{1, -1, 1, -1}, {1, -1, -1, 1}}, Network::Activation::kRelu,
                              {{0.5}, {-0.5}, {kGap}, {kGap}}),
                    Concatenate(maps));
  return Scale(Compose(critic, Concatenate({IdentityFeatures(states_), policy})), value_unit_);
}

Record ActorCritic::Save() const {
  Record record;
  record.Set("policy", policy_.Save());
  for (const auto& [i, critic] : std::views::enumerate(critics_)) {
    record.Set(std::format("critic{}", i), critic.trainer.Save());
    record.Set(std::format("target{}", i), SaveLayers(critic.target.parameters()));
    record.Set(std::format("settled{}", i), SaveLayers(critic.settled.parameters()));
  }
  record.Set("settled_policy", SaveLayers(settled_policy_.parameters()));
  record.Set("log_temperature", log_temperature_);
  record.Set("policy_learns", static_cast<int>(updates_ % 2));
  return record;
}

void ActorCritic::Restore(const Record& record) {
  policy_.Restore(record.GetChild("policy"));
  if (record.Has("critic1.steps")) AddSecondCritic();
  for (const auto& [i, critic] : std::views::enumerate(critics_)) {
    critic.trainer.Restore(record.GetChild(std::format("critic{}", i)));
    RestoreLayers(record.GetChild(std::format("target{}", i)), critic.target.parameters());
    RestoreLayers(record.GetChild(std::format("settled{}", i)), critic.settled.parameters());
  }
  RestoreLayers(record.GetChild("settled_policy"), settled_policy_.parameters());
  log_temperature_ = record.GetNumber("log_temperature");
  updates_ = record.GetInt("policy_learns");
}

}  // namespace knr
