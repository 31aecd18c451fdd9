// A model's free run, and the band around it.
#include "core/linalg.h"
#include "core/require.h"
#include "free_run.h"
#include "knr/model/model.h"
#include "regression.h"

namespace knr {
namespace {

// The error that free runs had so many rows after their start. Past the longest of them it goes on
// growing by the same power of the time.
double ErrorAfter(const Matrix& errors, int j, int rows) {
  constexpr int kDoublings = 3;
  const int last = errors.rows() - 1;
  const double level = std::max(0.0, std::log2(rows) - 0.5);
  if (level < last) {
    const auto below = static_cast<int>(level);
    return std::lerp(errors(below, j), errors(below + 1, j), level - below);
  }
  const double earlier = errors(std::max(0, last - kDoublings), j);
  const double power = earlier > 0 ? std::log2(errors(last, j) / earlier) / kDoublings : 0;
  return errors(last, j) * std::exp2(std::clamp(power, 0.0, 1.0) * (level - last));
}

// The deviation of each state after each step of a run whose (x, u, memory) were `inputs`. The
// filter is at the run's start. The model's `doubts` about each step count as a bias that persists.
Matrix Spread(const Model& model, const Matrix& inputs, const Matrix& doubts, Filter& filter) {
  const int n = model.observations().size(), m = model.controls().size();
  Matrix spread(inputs.rows(), n), biases(filter.size(), n), carried = biases;
  Vector limits(n);
  for (int j = 0; j < n; ++j) {
    const auto [least, most] = std::ranges::minmax(Matrix(inputs.Cols(j, 1)).values());
    const Matrix& seen = model.seen().range();
    limits[j] = model.observations().IsAngle(j)
                    ? kPi
                    : std::max(most, seen(1, j)) - std::min(least, seen(0, j));
  }
  bool certain = filter.is_silent();  // up to the first doubt there is then nothing to carry
  for (int t = 0; t < inputs.rows(); ++t) {
    filter.Move(inputs[t].subspan(n, m));
    certain = certain && std::ranges::max(doubts[t]) == 0;
    if (certain) continue;
    filter.Linearize();
    filter.Widen();
    filter.Carry(filter.slopes(), biases, carried);
    std::swap(biases, carried);
    // An unstable system is lost once its errors fill its range. They then stop growing.
    double excess = 1;
    for (int j = 0; j < n; ++j) {
      biases(j, j) += doubts(t, j);
      spread(t, j) =
          std::sqrt(std::max(0.0, filter.covariance()(j, j)) + Dot(biases[j], biases[j]));
      if (limits[j] > 0) excess = std::max(excess, spread(t, j) / limits[j]);
    }
    if (excess == 1) continue;
    filter.Narrow(excess);
    for (double& bias : biases.mutable_values()) bias /= excess;
  }
  return spread;
}

}  // namespace

Prediction Model::Simulate(ConstMatrixRef first_states, ConstMatrixRef controls) const {
  const int known = first_states.rows, n = states();
  Require(first_states.cols == n && controls.cols == controls_.size(),
          "first_states and controls have {} and {} columns, but the model has {} states and {} "
          "controls",
          first_states.cols, controls.cols, n, controls_.size());
  Require(known >= 1 && known <= controls.rows,
          "first_states has {} rows; it needs at least one, and at most the {} of controls", known,
          controls.rows);
  RequireFinite("the last of first_states", first_states[known - 1], n);
  for (int t = 0; t < controls.rows; ++t)
    Require(AllFinite(controls[t]), "row {} of controls is not finite", t);

  const NoiseLevels levels = noise();
  const FreeRun run{history_, findings_.control_shift, repeat()};
  Filter filter(history_, MeanDynamics(), levels);
  Matrix inputs(0, n + controls_.size() + history_.size());
  const Matrix free =
      run.States(first_states, controls, filter, [&] { inputs.AppendRow(filter.inputs()); });

  // Errors that were measured in free runs hold the noise, and the model's errors inside the range
  // of its data. Without them, those two are carried along the run as well.
  const bool measured = findings_.free_run_errors.rows() > 0;
  Matrix spread;
  if (inputs.rows() > 0) {
    run.Start(first_states, controls, filter);
    if (measured) filter.Silence();
    spread = Spread(*this, inputs, regression_->Doubts(inputs, measured), filter);
  }

  // The measured errors come from few long runs, and from the model that did best in them.
  constexpr double kMargin = 1.3;
  Prediction result{Matrix(controls.rows, n), Matrix(controls.rows, n)};
  Copy(first_states, result.mean);
  Copy(free, result.mean.Rows(known, free.rows()));
  for (int j = 0; j < n; ++j) {
    for (int t = 0; t < known; ++t) result.deviation(t, j) = posterior().noise()[j];
    for (int t = 0; t < free.rows(); ++t) {
      result.deviation(known + t, j) = std::hypot(
          spread(t / repeat(), j),
          measured ? kMargin * ErrorAfter(findings_.free_run_errors, j, t + 1) : levels.sensor[j]);
    }
  }
  return result;
}

}  // namespace knr
