#include "scores.h"

#include <algorithm>
#include <numeric>

#include "knr/core/threads.h"
#include "model/coverage.h"

namespace knr {
namespace {

constexpr double kBand = 1.959964;  // deviations that hold 95% of a Gaussian

double Difference(const Space& space, int j, double a, double b) {
  return space.IsAngle(j) ? WrapAngle(a - b) : a - b;
}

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
          Difference(model.observations(), j, state[j], data.next(first + kRolloutSteps - 1, j));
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
            Difference(model.observations(), j, prediction.mean(i, j), data.next(first + i, j));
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

void PlotPredictions(const Model& model, const Transitions& data, Page& page) {
  constexpr int kMostSteps = 300, kMostColumns = 24;
  const auto longest = std::max_element(data.ahead.begin(), data.ahead.end());
  const int first = static_cast<int>(longest - data.ahead.begin()),
            steps = std::min(*longest, kMostSteps);
  const Prediction prediction = model.Predict(data.x.Rows(first, steps), data.u.Rows(first, steps));
  const Space& space = model.observations();
  page.Heading("One-step predictions along the longest stretch");
  for (int j = 0; j < std::min(space.size(), kMostColumns); ++j) {
    const std::string name = space.names.empty() ? "x" + std::to_string(j) : space.names[j];
    Series logged{"log", Counting(1, steps), {}, 1, Stroke::kDots}, error = logged;
    Series predicted{"prediction, with its 95% band", logged.x, {}}, band = predicted;
    for (int t = 0; t < steps; ++t) {
      const double value = data.next(first + t, j), width = kBand * prediction.deviation(t, j);
      logged.y.push_back(value);
      error.y.push_back(Difference(space, j, value, prediction.mean(t, j)));
      for (const auto& [series, centre] :
           {std::pair{&predicted, value - error.y.back()}, {&band, 0.0}}) {
        series->y.push_back(centre);
        series->lower.push_back(centre - width);
        series->upper.push_back(centre + width);
      }
    }
    page.Figure({.title = name, .x_label = "step", .y_label = name, .series = {predicted, logged}});
    page.Figure({.title = name + ", less the prediction",
                 .x_label = "step",
                 .y_label = "error",
                 .series = {band, error}});
  }
}

int BestShift(const Logs& logs, int shift, const Model& like, const Progress& progress) {
  constexpr int kRows = 600;
  // Small models on a sample of the rows are enough to see the difference. This is the mean, over
  // the states, of the logarithm of the noise that is left.
  const auto misfit = [&](int tried) {
    progress.CheckStop();
    const Transitions data = logs.Pair(tried, like.history());
    if (data.x.rows() < kRows / 10) return std::nan("");
    const std::vector<int> rows = EvenlySpaced(data.x.rows(), kRows);
    Model model(like.observations(), like.controls(), {},
                {.features = 96, .history = like.history().steps()});
    model.Fit(SelectRows(data.x, rows), SelectRows(data.u, rows), SelectRows(data.next, rows));
    double sum = 0;
    for (const double noise : model.posterior().noise()) sum += std::log(noise);
    return sum / data.x.cols();
  };
  int best = shift;
  double least = misfit(shift) + std::log(0.7);
  for (const int tried : {shift + 1, shift - 1, shift + 2, shift - 2}) {
    if (const double value = misfit(tried); value < least) least = value, best = tried;
  }
  return best;
}

}  // namespace knr
