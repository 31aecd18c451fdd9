#include "outcome_networks.h"

#include <ranges>

#include "knr/core/threads.h"

namespace knr {
namespace {

Trainer MakeTrainer(int inputs, int outputs, std::uint64_t seed) {
  constexpr int kWidth = 64;
  return {{{inputs, kWidth, kWidth, outputs}, Network::Activation::kRelu, true, seed}, {}};
}

// The columns of (x, u, x').
std::vector<InputColumn> StepColumns(const Scales& scales) {
  const int states = scales.standardize->inputs();
  const int controls = static_cast<int>(scales.control_centres.size());
  std::vector<InputColumn> columns = scales.columns;
  for (int j = 0; j < controls; ++j) {
    columns.push_back({.source = states + j,
                       .centre = scales.control_centres[j],
                       .scale = 1 / scales.control_reaches[j]});
  }
  for (InputColumn column : scales.columns) {
    column.source += states + controls;
    columns.push_back(column);
  }
  return columns;
}

double UnitOf(const std::array<double, 2>& range) {
  return std::max({std::abs(range[0]), std::abs(range[1]), 1e-30});
}

// The reward's network is trained on (x, u, x' − x), since many rewards pay for a change that is
// tiny beside the state. This is the same network on (x, u, x').
Network OnNextStates(Network network, const Vector& change_factors) {
  const MatrixRef weights(network.mutable_parameters().data(), network.inputs(), network.width(1));
  const int columns = static_cast<int>(change_factors.size());
  for (int j = 0; j < columns; ++j) {
    for (auto&& [of_state, of_next] :
         std::views::zip(weights[j], weights[weights.rows - columns + j])) {
      of_next *= change_factors[j];
      of_state -= of_next;
    }
  }
  return network;
}

// The loss is the squared error: a robust one would take a rare reward for an outlier.
void SetRewardGradient(const ReplayBuffer& replay, const Scales& scales,
                       const FeatureMap& standardize, Random random, int shard, Trainer& trainer,
                       Scratch& scratch) {
  Scratch::Frame frame(scratch);
  const Batch z = frame.TakeBatch(standardize.inputs(), kTileSize);
  const Batch inputs = frame.TakeBatch(standardize.size(), kTileSize);
  Tile target, weight;
  for (int k = 0; k < kTileSize; ++k) {
    const ReplayBuffer::Step step = replay[replay.Draw(random)];
    WriteSample(step.x, k, z);
    WriteSample(step.u, k, z.Skip(replay.states()));
    WriteSample(step.next, k, z.Skip(replay.states() + replay.controls()));
    weight[k] = step.terminated ? 0 : 1.0F / Trainer::kBatch;
    target[k] = static_cast<float>((step.reward - scales.reward_offset) / scales.reward_unit);
  }
  standardize.EvaluateBatch(z, inputs, scratch);
  Tile* changes = inputs.data + scales.columns.size() + replay.controls();
  for (size_t j = 0; j < scales.columns.size(); ++j)
    changes[j] = (changes[j] - inputs.data[j]) * scales.change_factors[j];
  const TileNetwork::Pass pass = trainer.tiles().Forward(inputs.data, frame);
  const Tile slope = Select(weight > 0, weight * (*pass.outputs - target), 0);
  trainer.SetGradient(shard, pass, &slope, scratch);
}

// Terminations are rare, so some of each batch is kept for them. The logit is corrected for that,
// since a chance that is a little too high at every step adds up to a short life.
void SetTerminationGradient(const ReplayBuffer& replay, const Scales& scales,
                            const std::array<double, 2>& final_rewards, Random random, int shard,
                            Trainer& trainer, Scratch& scratch) {
  constexpr int kKeptLanes = 4;
  const std::vector<int>& ends = replay.terminations();
  Scratch::Frame frame(scratch);
  const Batch next = frame.TakeBatch(replay.states(), kTileSize);
  const Batch inputs = frame.TakeBatch(scales.standardize->size(), kTileSize);
  Tile ended, reward;
  for (int k = 0; k < kTileSize; ++k) {
    const ReplayBuffer::Step step =
        replay[k < kKeptLanes ? ends[random.Index(static_cast<int>(ends.size()))]
                              : random.Index(replay.size())];
    WriteSample(step.next, k, next);
    ended[k] = step.terminated ? 1 : 0;
    reward[k] = static_cast<float>(std::clamp(step.reward, final_rewards[0], final_rewards[1]) /
                                   UnitOf(final_rewards));
  }
  scales.standardize->EvaluateBatch(next, inputs, scratch);
  const TileNetwork::Pass pass = trainer.tiles().Forward(inputs.data, frame);
  const double odds =
      1 + 1.0 * kKeptLanes / kTileSize * replay.size() / static_cast<double>(ends.size());
  const Tile chance = 1 / (1 + exp(-Clamp(pass.outputs[0] + std::log(odds), -20, 20)));
  const Tile slopes[] = {(chance - ended) / Trainer::kBatch,
                         ended * (pass.outputs[1] - reward) / Trainer::kBatch};
  trainer.SetGradient(shard, pass, slopes, scratch);
}

// Shortens each input's row of weights by `length` (the group lasso). An episode gives one
// termination at most, which is too few to show which states do not matter. Few usually do.
void ShrinkInputs(double length, TileNetwork& network) {
  const FloatRef weights = network.parameters()[0];
  for (int i = 0; i < network.inputs(); ++i) {
    double square = 0;
    for (const float weight : weights[i]) square += Square(weight);
    const auto factor =
        static_cast<float>(square > Square(length) ? 1 - length / std::sqrt(square) : 0);
    for (float& weight : weights[i]) weight *= factor;
  }
}

}  // namespace

OutcomeNetworks::OutcomeNetworks(int columns, int controls, const Cost* given, std::uint64_t seed) {
  if (!given) reward_ = MakeTrainer(2 * columns + controls, 1, DeriveSeed(seed, "reward"));
  if (!given || !given->uses().termination)
    termination_ = MakeTrainer(columns, 2, DeriveSeed(seed, "termination"));
}

void OutcomeNetworks::Train(const ReplayBuffer& replay, const Scales& scales,
                            const std::array<double, 2>& final_rewards, std::uint64_t seed,
                            std::span<Scratch> scratch) {
  constexpr double kRate = 2e-3, kDecay = 0.05;
  const bool terminates = termination_ && scales.terminates;
  if (!reward_ && !terminates) return;
  const std::vector<InputColumn> columns = StepColumns(scales);
  const FeaturePtr standardize = OnColumns(IdentityFeatures(static_cast<int>(columns.size())),
                                           2 * replay.states() + replay.controls(), columns);
  ParallelFor(Trainer::kShards, [&](int shard, int) {
    if (reward_) {
      SetRewardGradient(replay, scales, *standardize, Random(seed, "reward", shard), shard,
                        *reward_, scratch[shard]);
    }
    if (terminates) {
      SetTerminationGradient(replay, scales, final_rewards, Random(seed, "termination", shard),
                             shard, *termination_, scratch[shard]);
    }
  });
  if (reward_) reward_->Step(kRate, kDecay);
  if (!terminates) return;
  termination_->Step(kRate, kDecay);
  constexpr double kFewEnds = 6;  // with more, the prior fades
  const auto ends = static_cast<double>(replay.terminations().size());
  ShrinkInputs(kRate * 1.5 * std::min(1.0, kFewEnds / ends), termination_->tiles());
}

void OutcomeNetworks::Describe(const Scales& scales, const std::array<double, 2>& final_rewards,
                               CostParts& parts) const {
  const auto map = [](const Network& network, int inputs, std::vector<InputColumn> columns) {
    return OnColumns(NetworkFeatures(network, network.layers()), inputs, std::move(columns));
  };
  if (reward_) {
    parts.reward
        .emplace(map(OnNextStates(reward_->network(), scales.change_factors),
                     2 * parts.states + parts.controls, StepColumns(scales)),
                 1)
        .SetWeights(Matrix{{scales.reward_unit}});
    parts.reward_reads_next = true;
    parts.baseline = scales.reward_offset;
  }
  if (!termination_ || !scales.terminates) return;
  parts.termination.emplace(map(termination_->network(), parts.states, scales.columns), 3)
      .SetWeights(Matrix{{1, 0}, {0, UnitOf(final_rewards)}, {0, 0}});
  parts.reads_termination = reward_.has_value();  // a given cost holds for the last step too
  parts.least_final = final_rewards[0];
  parts.most_final = final_rewards[1];
}

Record OutcomeNetworks::Save() const {
  Record record;
  if (reward_) record.Set("reward", reward_->Save());
  if (termination_) record.Set("termination", termination_->Save());
  return record;
}

void OutcomeNetworks::Restore(const Record& record) {
  if (reward_) reward_->Restore(record.GetChild("reward"));
  if (termination_) termination_->Restore(record.GetChild("termination"));
}

}  // namespace knr
