#include "imagination.h"

#include <algorithm>

#include "knr/core/threads.h"

namespace knr {
namespace {

// The steps of one chain are much alike, so this many batches of chains take turns.
constexpr int kBatches = 32;
// Of imagined steps in a chain. A longer one strays to where the model is wrong.
constexpr float kMostDepth = 8;

// The control that an action stands for. One of a finite set goes to the nearest level.
Tile ControlOf(const Tile& action, int j, const Space& space, const Scales& scales) {
  const Tile wanted = scales.control_centres[j] + scales.control_reaches[j] * action;
  const auto finite = space.levels.find(j);
  if (finite == space.levels.end()) return wanted;
  Tile nearest(finite->second[0]);
  for (const double level : finite->second)
    nearest = Select(abs(wanted - level) < abs(wanted - nearest), level, nearest);
  return nearest;
}

}  // namespace

Imagination::Imagination(int states, int controls)
    : states_(states),
      controls_(controls),
      chains_(size_t{kBatches} * Trainer::kShards * (states + controls + 1), Tile(0)),
      usual_(size_t{2} * Trainer::kShards) {}

Batch Imagination::Chains(int shard) {
  const std::ptrdiff_t width = states_ + controls_ + 1;
  return {chains_.data() + (turn_ * Trainer::kShards + shard) * width, width, kTileSize};
}

void Imagination::Teach(const World& world, const ReplayBuffer& replay, const Scales& scales,
                        std::uint64_t seed, ActorCritic& learner, std::span<Scratch> scratch) {
  const Batching batching = Stricter(world.dynamics->batching(), world.cost->batching());
  ParallelForIf(batching == Batching::kTiles, Trainer::kShards, [&](int shard, int) {
    TeachShard(shard, world, replay, scales, Random(seed, "", shard), learner, scratch[shard]);
  });
  learner.Step();
  turn_ = (turn_ + 1) % kBatches;
}

void Imagination::TeachShard(int shard, const World& world, const ReplayBuffer& replay,
                             const Scales& scales, Random random, ActorCritic& learner,
                             Scratch& scratch) {
  Scratch::Frame frame(scratch);
  const Batch x = Chains(shard), action = x.Skip(states_);
  Tile& depth = action.data[controls_];
  const Batch u = frame.TakeBatch(controls_, kTileSize), next = frame.TakeBatch(states_, kTileSize);
  std::array<ReplayBuffer::Step, kTileSize> real;
  const auto start_again = [&](int k) {
    real[k] = replay[replay.Draw(random)];
    depth[k] = 0;
    WriteSample(real[k].x, k, x);
    for (int j = 0; j < controls_; ++j) {
      action(j, k) = static_cast<float>((real[k].u[j] - scales.control_centres[j]) /
                                        scales.control_reaches[j]);
    }
  };
  for (int k = 0; k < kTileSize; ++k) {
    if (depth[k] == 0) start_again(k);
  }
  for (int j = 0; j < controls_; ++j)
    u.data[j] = ControlOf(action.data[j], j, world.model.controls(), scales);
  world.dynamics->StepBatch(x, u, next, scratch);
  for (int k = 0; k < kTileSize; ++k) {
    if (depth[k] == 0) WriteSample(real[k].next, k, next);
  }
  const VectorRef costs = frame.Take<double>(kTileSize), alive = frame.Take<double>(kTileSize);
  world.cost->RunningBatch({x, u, next, replay[random.Index(replay.size())].time}, costs, scratch);
  Fill(alive, 1);
  if (world.cost->uses().termination) world.cost->SurvivalBatch(next, alive, scratch);

  Tile size(0);  // not finite in a lane where any state is not
  for (int i = 0; i < states_; ++i) size += abs(next.data[i]);
  const int columns = scales.standardize->size();
  ActorCritic::Steps steps{frame.Take<Tile>(columns + controls_).data(),
                           frame.Take<Tile>(columns + controls_).data(), Tile(0), Tile(0)};
  for (int k = 0; k < kTileSize; ++k) {
    const bool failed = !std::isfinite(size[k] + costs[k] + alive[k]);
    if (failed) start_again(k), WriteSample(real[k].next, k, next);
    double reward = -costs[k];
    if (depth[k] == 0) {
      alive[k] = real[k].terminated ? 0 : 1;
      if (!world.cost_is_given || failed) reward = real[k].reward;
      if (!world.cost_is_given && real[k].terminated)
        reward = std::clamp(reward, world.final_rewards[0], world.final_rewards[1]);
    }
    steps.reward[k] = static_cast<float>((reward - scales.reward_offset) / scales.reward_unit);
    steps.alive[k] = static_cast<float>(alive[k]);
  }
  if (world.probes) steps.reward += Bonus(shard, world, x, u, Select(depth > 0, 0, 1), scratch);
  scales.standardize->EvaluateBatch(x, {steps.now, 0, kTileSize}, scratch);
  scales.standardize->EvaluateBatch(next, {steps.next, 0, kTileSize}, scratch);
  std::copy_n(action.data, controls_, steps.now + columns);
  learner.SetGradients(shard, steps, random.Bits(), scratch);

  Copy(next, states_, x);
  std::copy_n(steps.next + columns, controls_, action.data);
  for (int k = 0; k < kTileSize; ++k) {
    const bool continues = random.Uniform() < world.chance * alive[k];
    depth[k] = continues && depth[k] < kMostDepth ? depth[k] + 1 : 0;
  }
}

Tile Imagination::Bonus(int shard, const World& world, ConstBatch x, ConstBatch u, const Tile& real,
                        Scratch& scratch) {
  constexpr double kMemory = 0.98, kLeast = -1, kMost = 3;
  const int observed = world.model.observations().size(), memory = world.model.history().size();
  Scratch::Frame frame(scratch);
  const Batch z = frame.TakeBatch(observed + controls_ + memory, kTileSize);
  Copy(x, observed, z);
  Copy(u, controls_, z.Skip(observed));
  Copy(x.Skip(observed), memory, z.Skip(observed + controls_));
  const Batch outputs = world.probes->EvaluateBatch(z, frame, scratch);
  Tile leverage(1e-30);
  for (int i = 0; i < world.probes->outputs(); ++i) leverage += Square(outputs.data[i]);
  const Tile log_deviation = 0.5 * log(Select(leverage < 1e30, leverage, 1e30));

  double &sum = usual_[size_t{2} * shard] *= kMemory,
         &weight = usual_[size_t{2} * shard + 1] *= kMemory;
  for (int k = 0; k < kTileSize; ++k) sum += real[k] * log_deviation[k], weight += real[k];
  return world.bonus * Clamp(log_deviation - sum / std::max(weight, 1e-30), kLeast, kMost);
}

Record Imagination::Save() const {
  Matrix chains(static_cast<int>(chains_.size()), kTileSize);
  for (int i = 0; i < chains.rows(); ++i) Widen(chains_[i], 0, chains[i]);
  Record record;
  record.Set("chains", chains);
  record.Set("turn", turn_);
  record.Set("usual", usual_);
  return record;
}

void Imagination::Restore(const Record& record) {
  const Matrix& chains = record.GetMatrix("chains", static_cast<int>(chains_.size()), kTileSize);
  for (int i = 0; i < chains.rows(); ++i) std::ranges::copy(chains[i], chains_[i].lanes);
  turn_ = std::clamp(record.GetInt("turn"), 0, kBatches - 1);
  usual_ = record.GetVector("usual", static_cast<int>(usual_.size()));
}

}  // namespace knr
