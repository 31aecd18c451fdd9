#include "background.h"

#include "core/linalg.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

// The mean logarithm of a model's errors on consecutive rows (x, u, memory).
double Misfit(const Model& model, ConstMatrixRef rows) {
  const int n = model.observations().size(), steps = rows.rows - 1;
  const Matrix predicted =
      model.Predict(rows.Rows(0, steps).Cols(0, n), rows.Rows(0, steps).Cols(n, rows.cols - n))
          .mean;
  double sum = 0;
  for (int j = 0; j < n; ++j) {
    double error = 1e-30;
    for (int t = 0; t < steps; ++t)
      error += std::abs(model.observations().Difference(j, rows(t + 1, j), predicted(t, j)));
    sum += std::log(error) / n;
  }
  return sum;
}

bool SameSteps(const Model& a, const Model& b) {
  return a.history().steps() == b.history().steps() && a.history().delay() == b.history().delay() &&
         a.repeat() == b.repeat();
}

}  // namespace

Background::Background(Learner learner)
    : learner_(std::move(learner)),
      in_use_(learner_.world()),
      thread_([this](const std::stop_token& stop) { WithThreads(1, [&] { Work(stop); }); }) {}

void Background::Add(const Transition& step) {
  const Step kept{{std::from_range, step.x},
                  {std::from_range, step.u},
                  {std::from_range, step.next},
                  step.reward,
                  step.terminated};
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(kept);
  if (follower_) unseen_.push_back(kept);
  changed_.notify_all();
}

std::optional<Learner> Background::TakeFollower() {
  std::unique_lock lock(mutex_);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  std::optional<Learner> follower = std::exchange(follower_, std::nullopt);
  const std::vector<Step> unseen = std::exchange(unseen_, {});
  lock.unlock();
  for (const Step& step : unseen) {
    if (follower) follower->Observe(step.Get());
  }
  return follower;
}

Learner Background::Finished() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !busy_ && waiting_.empty(); });
  return learner_;
}

void Background::Work(const std::stop_token& stop) {
  constexpr size_t kMostUnseen = 8;  // a follower must catch up inside one period
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const std::vector<Step> steps = std::exchange(waiting_, {});
    busy_ = true;
    lock.unlock();
    std::optional<Learner> follower;
    std::exception_ptr error;
    try {
      for (const Step& step : steps) learner_.Observe(step.Get());
      learner_.Refine();
      if (MayHandOut()) follower = learner_.Follower();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (follower && waiting_.size() <= kMostUnseen) {
      in_use_ = learner_.world();
      std::swap(follower, follower_);
      unseen_ = waiting_;
    }
    if (error) error_ = error;
    busy_ = false;
    changed_.notify_all();
  }
}

bool Background::MayHandOut() {
  constexpr int kTrialRows = 12, kFewRows = 50, kRowsForEachSkipped = 500;
  constexpr double kNoWorse = 0.05;
  const WorldModelPtr world = learner_.world();
  const Model &model = world->model(), &used = in_use_->model();
  const std::int64_t rows = model.transitions();
  // A follower is a copy of all the data, so they come more rarely as that grows.
  if (model.features() == used.features())
    return std::abs(rows - used.transitions()) > rows / kRowsForEachSkipped;
  // Another structure has already won on held-out rows.
  if (rows < kFewRows || model.fixed() || !SameSteps(model, used)) return true;
  if (!candidate_ || candidate_->model().features() != model.features()) candidate_ = world;
  if (rows < candidate_->model().transitions() + kTrialRows) return false;
  const ConstMatrixRef unseen = model.inputs().Rows(model.inputs().rows - kTrialRows, kTrialRows);
  return Misfit(std::exchange(candidate_, nullptr)->model(), unseen) <
         Misfit(used, unseen) + kNoWorse;
}

}  // namespace knr
