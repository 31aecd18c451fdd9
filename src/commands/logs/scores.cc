#include "scores.h"

#include <algorithm>
#include <numeric>

#include "core/linalg.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"
#include "model/coverage.h"

namespace knr {
namespace {

Vector RolloutErrors(const Model& model, const Transitions& data) {
  constexpr int kMostStarts = 20'000;
  const int n = data.x.cols(), m = model.controls().size();
  std::vector<int> starts;
  for (int i = 0; i < data.x.rows(); ++i) {
    if (data.ahead[i] >= kRolloutSteps) starts.push_back(i);
  }
  const std::vector<int> chosen = EvenlySpaced(static_cast<int>(starts.size()), kMostStarts);
  const DynamicsPtr dynamics = model.history().Close(model.MeanDynamics());
  Matrix errors(static_cast<int>(chosen.size()), n);
  std::vector<Scratch> scratch(ThreadCount());
  ParallelFor(errors.rows(), [&](int k, int thread) {
    const int first = starts[chosen[k]];
    Scratch::Frame frame(scratch[thread]);
    VectorRef state = Join(data.x[first], data.u[first].subspan(m), frame);
    VectorRef next = frame.Take<double>(dynamics->states());
    for (int i = first; i < first + kRolloutSteps; ++i, std::swap(state, next)) {
      dynamics->Step(state, data.u[i].first(m), next, scratch[thread]);
    }
    for (int j = 0; j < n; ++j) {
      errors(k, j) =
          model.observations().Difference(j, state[j], data.next(first + kRolloutSteps - 1, j));
    }
  });
  Vector result(n);
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < errors.rows(); ++k) result[j] += Square(errors(k, j));
    result[j] = std::sqrt(result[j] / errors.rows());
  }
  return result;
}

}  // namespace

Scores Score(const Model& model, const Transitions& data, const Progress& progress) {
  constexpr int kRowsAtOnce = 16384;
  const int n = data.x.cols(), rows = data.x.rows();
  Scores scores{Vector(n), RolloutErrors(model, data), Vector(n)};
  for (int first = 0; first < rows; first += kRowsAtOnce) {
    progress.CheckStop();
    const int count = std::min(kRowsAtOnce, rows - first);
    const Prediction prediction =
        model.Predict(data.x.Rows(first, count), data.u.Rows(first, count));
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < n; ++j) {
        const double error =
            model.observations().Difference(j, prediction.mean(i, j), data.next(first + i, j));
        scores.rmse[j] += Square(error);
        scores.coverage[j] += std::abs(error) <= kBand * prediction.deviation(i, j) ? 1 : 0;
      }
    }
    progress.advance(first + count, rows, "transitions");
  }
  for (double& value : scores.rmse) value = std::sqrt(value / rows);
  for (double& value : scores.coverage) value /= rows;
  return scores;
}

Simulated SimulateRecording(const Model& model, const Recording& recording, int known) {
  Matrix controls = recording.controls;
  for (int j = 0; j < controls.cols(); ++j) {
    double last = 0;
    for (int t = controls.rows() - 1; t >= 0; --t)
      last = std::isnan(controls(t, j)) ? last : controls(t, j);
    for (int t = 0; t < controls.rows(); ++t)
      last = controls(t, j) = std::isnan(controls(t, j)) ? last : controls(t, j);
  }
  const Matrix& states = recording.states;
  while (known < states.rows() && !AllFinite(states[known - 1])) ++known;
  if (known >= states.rows()) return {};
  return {model.Simulate(states.Rows(0, known), controls), known};
}

SimulationScores ScoreFreeRuns(const Model& model, Recordings recordings, int known,
                               const Progress& progress) {
  const int n = model.observations().size(), count = static_cast<int>(recordings.size());
  Matrix squares(count, n), inside(count, n), values(count, n);
  ParallelFor(count, [&](int r, int) {
    progress.CheckStop();
    const auto [run, first] = SimulateRecording(model, recordings[r], known);
    for (int t = first; t < run.mean.rows(); ++t) {
      for (int j = 0; j < n; ++j) {
        if (std::isnan(recordings[r].states(t, j))) continue;
        const double error =
            model.observations().Difference(j, run.mean(t, j), recordings[r].states(t, j));
        squares(r, j) += Square(error);
        inside(r, j) += std::abs(error) <= kBand * run.deviation(t, j) ? 1 : 0;
        ++values(r, j);
      }
    }
  });
  SimulationScores scores;
  for (int j = 0; j < n; ++j) {
    const auto mean = [&](const Matrix& sums) { return Mean(Matrix(sums.Cols(j, 1)).values()); };
    scores.rmse.push_back(std::sqrt(mean(squares) / mean(values)));
    scores.coverage.push_back(mean(inside) / mean(values));
  }
  return scores;
}

}  // namespace knr
