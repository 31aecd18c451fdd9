#include "trust.h"

#include <algorithm>
#include <utility>

#include "core/require.h"

namespace knr {
namespace {

constexpr int kMostSteps = 40;
enum Moment { kCount, kMean, kSquares, kMoments };
enum Sum { kRollouts, kStateErrors, kRewardErrors, kSums };

}  // namespace

Trust::Trust(const Space& observations)
    : observations_(observations),
      moments_(kMoments, observations.size() + 1),
      best_reward_(std::numeric_limits<double>::lowest()),
      best_mean_(best_reward_),
      errors_(kSums, kMostSteps) {}

void Trust::Open(Hypothesis forecast, bool cost_is_given, int horizon, const ReplayBuffer& replay) {
  forecast_ = std::move(forecast);
  cost_is_given_ = cost_is_given;
  horizon_ = std::min(horizon, kMostSteps);
  first_row_ = replay.size();
}

bool Trust::HasEnough(const ReplayBuffer& replay) const {
  return replay.size() - first_row_ >= kTileSize + horizon_;
}

void Trust::Close(const ReplayBuffer& replay, double steps_ahead) {
  constexpr int kStepsAVerdict = 300;
  if (replay.size() > first_row_) {
    CountSteps(replay, steps_ahead);
    RollOut(replay);
  }
  forecast_.reset();
  if (steps_ >= kStepsAVerdict) Conclude();
}

void Trust::CountSteps(const ReplayBuffer& replay, double steps_ahead) {
  const auto count = [&](int j, double value) {
    const double off = value - moments_(kMean, j);
    moments_(kMean, j) += off / ++moments_(kCount, j);
    moments_(kSquares, j) += off * (value - moments_(kMean, j));
  };
  for (int row = first_row_; row < replay.size(); ++row) {
    const ReplayBuffer::Step step = replay[row];
    for (int j = 0; j < observations_.size(); ++j) count(j, step.next[j]);
    if (step.terminated) {
      losses_ += step.reward < steps_ahead * moments_(kMean, observations_.size()) ? 1 : 0;
      continue;
    }
    count(observations_.size(), step.reward);
    best_reward_ = std::max(best_reward_, step.reward);
    rewards_ += step.reward;
    ++steps_;
  }
}

double Trust::Variance(int column) const {
  return moments_(kSquares, column) / std::max(1.0, moments_(kCount, column));
}

// Each lane starts at one of the first steps, and goes on for as long as the real episode did.
void Trust::RollOut(const ReplayBuffer& replay) {
  const auto& [dynamics, cost] = *forecast_;
  const int lanes = std::min(kTileSize, replay.size() - first_row_), states = replay.states();
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const auto take = [&](int entries) {
    const Batch batch = frame.TakeBatch(entries, lanes);
    Fill(batch, entries, 0);
    return batch;
  };
  Batch x = take(states), next = take(states);
  const Batch u = take(replay.controls()), real_x = take(states), real_next = take(states);
  Vector costs(lanes), real_costs(lanes), last_errors(lanes);
  std::vector<int> rows(lanes);
  std::vector<bool> running(lanes, true);
  for (int k = 0; k < lanes; ++k) WriteSample(replay[rows[k] = first_row_ + k].x, k, x);

  for (int h = 0; h < horizon_ && std::ranges::contains(running, true); ++h, std::swap(x, next)) {
    for (int k = 0; k < lanes; ++k) {
      const ReplayBuffer::Step step = replay[rows[k]];
      WriteSample(step.x, k, real_x), WriteSample(step.u, k, u),
          WriteSample(step.next, k, real_next);
      real_costs[k] = -step.reward;
    }
    dynamics->StepBatch(x, u, next, scratch);
    // A batch has one time, so a cost that may depend on it prices the real steps at that time too.
    const int time = replay[rows[0]].time;
    cost->RunningBatch({x, u, next, time}, costs, scratch);
    if (cost_is_given_) cost->RunningBatch({real_x, u, real_next, time}, real_costs, scratch);

    for (int k = 0; k < lanes; ++k) {
      if (!running[k]) continue;
      ++errors_(kRollouts, h);
      for (int j = 0; j < observations_.size(); ++j) {
        const double miss = next(j, k) - real_next(j, k);
        const double square = Square(observations_.IsAngle(j) ? WrapAngle(miss) : miss);
        if (Variance(j) > 0)
          errors_(kStateErrors, h) += std::fmin(square / Variance(j), 1) / observations_.size();
      }
      // The product of two errors in a row has the mean 0 if they are noise.
      const double error = replay[rows[k]].terminated ? 0 : costs[k] - real_costs[k];
      if (const double product = error * std::exchange(last_errors[k], error);
          std::isfinite(product))
        errors_(kRewardErrors, h) += product;
      running[k] = replay.Continues(rows[k]);
      if (running[k]) ++rows[k];
    }
  }
}

void Trust::Conclude() {
  constexpr double kClose = 0.001, kNear = 0.1;  // squared errors, over the states' variances
  // In deviations of the rewards. Noise alone does not put the best one kRare above the mean.
  constexpr double kMostRewardError = 0.25, kLeastRoom = 0.25, kRare = 5;
  const auto total = [&](Sum sum) {
    return std::ranges::fold_left(errors_[sum], 0.0, std::plus());
  };
  const double deviation = std::sqrt(Variance(observations_.size()));
  Verdict verdict;
  if (deviation > 0)
    verdict.reward_error =
        std::sqrt(std::max(0.0, total(kRewardErrors)) / total(kRollouts)) / deviation;
  const auto steps_below = [&](double error) {
    int h = 0;
    while (h < kMostSteps && errors_(kStateErrors, h) < error * errors_(kRollouts, h)) ++h;
    return h;
  };
  verdict.close_steps = steps_below(kClose);
  verdict.near_steps = steps_below(kNear);
  const double mean = rewards_ / steps_;
  best_mean_ = std::max(best_mean_, mean);
  if (losses_ > 0) {
    verdict.fault = Fault::kLostEpisodes;
  } else if (verdict.reward_error > kMostRewardError &&
             best_reward_ - mean > kLeastRoom * deviation) {
    verdict.fault = Fault::kWrongRewards;
  } else if (best_mean_ - mean > deviation || best_reward_ - mean > kRare * deviation) {
    verdict.fault = Fault::kRelapse;
  }
  failures_ = verdict.fault == Fault::kNone ? 0 : std::min(failures_ + 1, 2);
  verdict_ = verdict;
  Fill(errors_, 0);
  steps_ = rewards_ = losses_ = 0;
}

std::string Trust::Reason() const {
  if (!verdict_) return "There are too few steps to judge long plans by.";
  if (verdict_->fault == Fault::kLostEpisodes) return "Episodes still terminated at a loss.";
  if (verdict_->fault == Fault::kRelapse)
    return "The rewards were far below what was earned before.";
  return std::format("Held-out rollouts missed the rewards by {:.2f} of their deviation.",
                     verdict_->reward_error);
}

Record Trust::Save() const {
  Record record;
  record.Set("moments", moments_);
  record.Set("errors", errors_);
  record.Set("sums", Vector{best_reward_, best_mean_, steps_, rewards_, losses_});
  record.Set("failures", failures_);
  if (!verdict_) return record;
  record.Set("reward_error", verdict_->reward_error);
  record.Set("close_steps", verdict_->close_steps);
  record.Set("near_steps", verdict_->near_steps);
  record.Set("fault", std::to_underlying(verdict_->fault));
  return record;
}

void Trust::Restore(const Record& record) {
  moments_ = record.GetMatrix("moments", kMoments, moments_.cols());
  errors_ = record.GetMatrix("errors", kSums, kMostSteps);
  const Vector& sums = record.GetVector("sums", 5);
  best_reward_ = sums[0], best_mean_ = sums[1];
  steps_ = sums[2], rewards_ = sums[3], losses_ = sums[4];
  failures_ = std::clamp(record.GetInt("failures"), 0, 2);
  if (!record.Has("fault")) return;
  verdict_ = {record.GetNumber("reward_error"),
              std::clamp(record.GetInt("close_steps"), 0, kMostSteps),
              std::clamp(record.GetInt("near_steps"), 0, kMostSteps),
              static_cast<Fault>(record.GetInt("fault"))};
}

}  // namespace knr
