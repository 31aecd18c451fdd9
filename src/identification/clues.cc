#include "clues.h"

#include "core/linalg.h"
#include "knr/core/statistics.h"
#include "model/free_run.h"
#include "model/standardize.h"

namespace knr {
namespace {

Matrix Beside(ConstMatrixRef left, ConstMatrixRef right) {
  Matrix both(left.rows, left.cols + right.cols);
  Copy(left, both);
  Copy(right, both.Cols(left.cols, right.cols));
  return both;
}

// Standardised, with angles as their sines and cosines.
Matrix Standard(const Space& space, ConstMatrixRef rows) {
  return TransformColumns(StandardColumns(space, rows), rows);
}

Matrix Standard(ConstMatrixRef rows) { return Standard(Space::Unbounded(rows.cols), rows); }

// Least squares on standardised regressors and a constant.
Posterior Regress(ConstMatrixRef regressors, ConstMatrixRef targets) {
  constexpr double kRidge = 1e-9;
  Posterior fit(regressors.cols + 1, kRidge * regressors.rows, Vector(targets.cols, 1));
  fit.AddRows(Beside(regressors, Matrix(regressors.rows, 1, 1)), targets);
  return fit;
}

// The deviation that a regression leaves, allowing for the weights that it fitted.
double Left(const Posterior& fit, int output) {
  const auto spare = std::max<std::int64_t>(1, fit.count() - fit.features());
  return std::sqrt(fit.residuals()[output] / static_cast<double>(spare));
}

// For each step, the control so many rows from its start.
Matrix ControlsAt(Recordings recordings, const Transitions& data, int offset, int stride) {
  Matrix controls(data.size(), recordings[0].controls.cols());
  for (int i = 0; i < data.size(); ++i) {
    const auto [recording, row] = data.origins[i];
    MeanControl(recordings[recording].controls, row + offset, stride, controls[i]);
    if (!AllFinite(controls[i])) Copy(data.u[i].first(controls.cols()), controls[i]);
  }
  return Standard(controls);
}

// For each step, the two changes before those in its memory; 0 where the recording has none.
Matrix EarlierChanges(Recordings recordings, const Pairing& pairing, const Transitions& data) {
  const int n = data.x.cols();
  Matrix changes(data.size(), 2 * n);
  for (int i = 0; i < data.size(); ++i) {
    const Matrix& states = recordings[data.origins[i].recording].states;
    for (int k = 0; k < 2 * n; ++k) {
      const int to = data.origins[i].row - (pairing.history.steps() + k / n) * pairing.stride;
      if (to < pairing.stride) continue;
      const double change = pairing.history.observation_space().Difference(
          k % n, states(to, k % n), states(to - pairing.stride, k % n));
      if (std::isfinite(change)) changes(i, k) = change;
    }
  }
  return Standard(changes);
}

// Whether some control is a function of the state that each step ends in, but for noise. A control
// that caused the step could be told far better by also knowing where the step began.
bool FollowsTheNextState(const Transitions& data, const History& history, const Matrix& controls,
                         const Matrix& earlier) {
  constexpr double kExact = 0.01, kExplained = 0.5, kFarBetter = 0.85;
  const Space& space = history.observation_space();
  const int n = space.size(), kept = history.steps() * n;
  // The step's own change, and then those of its memory.
  const Matrix changes =
      Standard(Beside(data.Changes(space), data.u.Cols(history.controls(), kept)));
  const Matrix end = Beside(Standard(space, data.next), changes.Cols(0, kept));
  const Posterior law = Regress(end, controls),
                  both = Regress(Beside(Beside(end, changes.Cols(kept, n)), earlier), controls);
  for (int k = 0; k < controls.cols(); ++k) {
    if (ColumnSizes(controls)[k] > 0 && Left(law, k) < kExplained &&
        std::hypot(Left(both, k), kExact) > kFarBetter * std::hypot(Left(law, k), kExact))
      return true;
  }
  return false;
}

}  // namespace

Vector ColumnSizes(ConstMatrixRef m) {
  const Matrix columns = Transposed(m);
  Vector sizes(m.cols);
  for (int j = 0; j < m.cols; ++j) sizes[j] = RootMeanSquare(columns[j]);
  return sizes;
}

Vector Autocorrelations(const Transitions& data, const Matrix& residuals) {
  Vector correlations(residuals.cols());
  for (int j = 0; j < residuals.cols(); ++j) {
    // Clipped, so that one impact or glitch cannot decide it.
    Vector sizes = Matrix(residuals.Cols(j, 1)).values();
    for (double& size : sizes) size = std::abs(size);
    const double limit = Quantile(sizes, 0.95);
    const auto at = [&](int i) { return std::clamp(residuals(i, j), -limit, limit); };
    double products = 0, squares = 0;
    for (int i = 1; i < data.size(); ++i) {
      if (data.Starts(i)) continue;
      products += at(i) * at(i - 1);
      squares += (Square(at(i)) + Square(at(i - 1))) / 2;
    }
    if (squares > 0) correlations[j] = products / squares;
  }
  return correlations;
}

Clues FindClues(Recordings recordings, const Pairing& pairing, const Transitions& data,
                const Matrix& residuals, const Vector& floors, double history_factor,
                int earliest_row, int latest_row) {
  const Matrix inputs = Standard(pairing.history.Inputs(), data.Inputs());
  const Posterior plain = Regress(inputs, residuals);
  const auto gain = [&](const Matrix& more, double factor) {
    const Posterior fit = Regress(Beside(inputs, more), residuals);
    Vector gains;
    for (int j = 0; j < residuals.cols(); ++j) {
      if (floors[j] == 0) continue;
      gains.push_back(std::log(std::hypot(Left(plain, j), factor * floors[j]) /
                               std::hypot(Left(fit, j), factor * floors[j])));
    }
    return gains.empty() ? 0 : Mean(gains);
  };
  Clues clues{gain(EarlierChanges(recordings, pairing, data), history_factor), 0, pairing.shift};
  for (int row = latest_row; row >= earliest_row; --row) {
    if (row == pairing.shift) continue;
    const double value = gain(ControlsAt(recordings, data, row, pairing.stride), 1);
    if (value > clues.control_gain) clues.control_gain = value, clues.control_row = row;
  }
  return clues;
}

bool IsFeedback(Recordings recordings, const Pairing& pairing) {
  constexpr int kRows = 2000;
  constexpr double kSignificant = 4, kLinear = 0.15;
  const Transitions data = Pair(recordings, pairing, kRows);
  const Space& space = pairing.history.observation_space();
  const int m = pairing.history.controls(), changes = pairing.history.steps() * space.size();
  const Matrix later = ControlsAt(recordings, data, pairing.shift, pairing.stride);
  if (FollowsTheNextState(
          data, pairing.history, later,
          ControlsAt(recordings, data, pairing.shift - pairing.stride, pairing.stride)))
    return true;

  const Matrix both =
      Beside(later, ControlsAt(recordings, data, pairing.shift - pairing.stride, pairing.stride));
  Matrix regressors = Beside(both, Standard(space, data.x));
  if (changes > 0) regressors = Beside(regressors, Standard(data.u.Cols(m, changes)));
  const Posterior fit = Regress(regressors, data.Changes(space));
  // The signs of a linear fit mean nothing on a system that is far from linear.
  const Vector sizes = ColumnSizes(data.Changes(space));
  double unexplained = 0;
  for (int j = 0; j < space.size(); ++j)
    unexplained += sizes[j] > 0 ? Left(fit, j) / sizes[j] / space.size() : 0;
  if (unexplained > kLinear) return false;
  const Matrix weights = fit.Mean();
  const Vector variances = fit.Leverages(Matrix::Identity(fit.features()).Rows(m, m));
  // Products of the two controls' weights, in deviations of the residuals.
  double agreement = 0, earlier_squares = 0, later_squares = 0;
  for (int j = 0; j < weights.rows(); ++j) {
    for (int k = 0; k < m && Left(fit, j) > 0; ++k) {
      const double of_later = weights(j, k) / Left(fit, j),
                   of_earlier = weights(j, m + k) / Left(fit, j);
      later_squares += Square(of_later);
      if (Square(of_earlier) < Square(kSignificant) * variances[k]) continue;
      agreement += of_earlier * of_later;
      earlier_squares += Square(of_earlier);
    }
  }
  // If the earlier control has next to no effect, the later one must be the one that acts.
  return agreement < 0 && Square(kSignificant) * earlier_squares > later_squares;
}

std::int64_t Period(Recordings recordings) {
  constexpr std::int64_t kPoints = 4096;
  constexpr int kMostPeriods = 16;  // a multiple of a shorter period will do
  constexpr double kAlike = 0.05;   // squared difference, over the variance
  std::int64_t rows = 0, row = 0;
  for (const Recording& recording : recordings) rows += recording.states.rows();
  const auto points = static_cast<int>(std::min(kPoints, rows));
  Matrix sample;
  for (const Recording& recording : recordings) {
    for (int t = 0; t < recording.states.rows(); ++t, ++row) {
      if (row * points / rows < sample.rows()) continue;
      const bool missing = !AllFinite(recording.states[t]) && sample.rows() > 0;
      if (missing || AllFinite(recording.states[t]))
        sample.AppendRow(missing ? Vector(std::from_range, sample[sample.rows() - 1])
                                 : Vector(std::from_range, recording.states[t]));
    }
  }
  const Matrix standard = Standard(sample);
  const ConstVectorRef values = standard.values();
  // The best lag of the first run of lags that are alike. A state that hardly moves is alike at
  // any.
  int best = 0;
  double least = kAlike;
  bool has_differed = false;
  for (int lag = 1; 8 * lag <= 5 * sample.rows(); ++lag) {
    const ConstVectorRef later = values.subspan(static_cast<size_t>(lag) * standard.cols());
    const double difference = SquaredDistance(later, values) / Dot(later, later);
    if (best > 0 && difference > kAlike) break;
    has_differed |= difference > 1;
    if (has_differed && kMostPeriods * lag >= sample.rows() && difference < least)
      least = difference, best = lag;
  }
  return best > 0 ? best * rows / points : rows;
}

int RowsToMove(Recordings recordings, const Space& space) {
  constexpr int kRows = 4000, kLongest = 1024;
  const History none(space, Space::Unbounded(recordings[0].controls.cols()), 0);
  for (int lag = 1; lag < kLongest; lag *= 2) {
    const Transitions data = Pair(recordings, {none, 0, lag}, kRows);
    if (data.size() < 4) return lag;
    const Vector changes = ColumnSizes(data.Changes(space));
    const std::vector<InputColumn> columns =
        StandardColumns(Space::Unbounded(space.size()), data.x);
    for (int j = 0; j < space.size(); ++j) {
      const double scale = space.IsAngle(j) ? std::max(1.0, columns[j].scale) : columns[j].scale;
      if (changes[j] * scale > 0.5) return lag;
    }
  }
  return kLongest;
}

}  // namespace knr
