#include "transitions.h"

#include "core/linalg.h"
#include "model/fitting.h"
#include "model/free_run.h"

namespace knr {
namespace {

// Writes the control and the memory of the step from row t, and returns whether all is there.
bool Gather(const Recording& recording, const Pairing& pairing, int t, VectorRef inputs) {
  const auto& [history, shift, stride] = pairing;
  const Matrix& states = recording.states;
  const int n = states.cols(), m = history.controls(), memory = m + history.steps() * n;
  MeanControl(recording.controls, t + shift, stride, inputs.first(m));
  for (int lag = 0; lag < history.length(); ++lag) {
    const int to = t - lag * stride, from = to - stride;
    for (int j = 0; lag < history.steps() && j < n; ++j)
      inputs[m + lag * n + j] =
          history.observation_space().Difference(j, states(to, j), states(from, j));
    MeanControl(recording.controls, from + shift, stride, inputs.subspan(memory + lag * m, m));
  }
  return AllFinite(inputs) && AllFinite(states[t]) && AllFinite(states[t + stride]);
}

}  // namespace

Transitions Transitions::Select(const std::vector<int>& steps) const {
  Transitions some{SelectRows(x, steps),
                   SelectRows(u, steps),
                   SelectRows(next, steps),
                   {},
                   std::vector(steps.size(), 1)};
  for (const int i : steps) some.origins.push_back(origins[i]);
  for (int k = some.size() - 2; k >= 0; --k) {
    if (steps[k + 1] == steps[k] + 1 && ahead[steps[k]] > 1) some.ahead[k] += some.ahead[k + 1];
  }
  return some;
}

Transitions Transitions::WithoutStandstills() const {
  constexpr int kStandstill = 3;  // steps; a coarse sensor may also repeat a value once or twice
  std::vector<int> moving;
  for (int i = 0, still = 0; i < size(); ++i) {
    still = std::ranges::equal(x[i], next[i]) ? still + 1 : 0;
    if (still < kStandstill) moving.push_back(i);
  }
  return Select(moving);
}

Matrix Transitions::Inputs() const {
  Matrix z(size(), x.cols() + u.cols());
  Copy(x, z);
  Copy(u, z.Cols(x.cols(), u.cols()));
  return z;
}

Matrix Transitions::Changes(const Space& space, const Dynamics* nominal) const {
  Matrix changes = x;
  if (nominal) nominal->StepRows(x, u.Cols(0, nominal->controls()), changes);
  for (int i = 0; i < size(); ++i) {
    for (int j = 0; j < x.cols(); ++j)
      changes(i, j) = space.Difference(j, next(i, j), changes(i, j));
  }
  return changes;
}

Transitions Pair(Recordings recordings, const Pairing& pairing, int most, int run) {
  const auto& [history, shift, stride] = pairing;
  // The steps of a recording start at multiples of the stride, as those of an agent do.
  const int first = (history.length() + (std::max(0, -shift) + stride - 1) / stride) * stride;
  const auto steps = [&](const Recording& recording) {
    return std::max(0, (recording.states.rows() - first - std::max(1, shift)) / stride);
  };
  std::int64_t total = 0;
  for (const Recording& recording : recordings) total += steps(recording);
  const std::int64_t period = total <= most ? run : total * run / most;

  const int n = history.observations();
  Vector inputs(history.controls() + history.size());
  Transitions all{Matrix(0, n), Matrix(0, static_cast<int>(inputs.size())), Matrix(0, n), {}, {}};
  std::int64_t count = 0;
  for (int r = 0; r < std::ssize(recordings); ++r) {
    const Recording& recording = recordings[r];
    for (int k = 0, t = first; k < steps(recording); ++k, t += stride) {
      if (count++ % period >= run || !Gather(recording, pairing, t, inputs)) continue;
      all.x.AppendRow(recording.states[t]);
      all.u.AppendRow(inputs);
      all.next.AppendRow(recording.states[t + stride]);
      all.origins.push_back({r, t});
    }
  }
  all.ahead.assign(all.size(), 1);
  for (int i = all.size() - 2; i >= 0; --i) {
    const auto [recording, row] = all.origins[i + 1];
    if (recording == all.origins[i].recording && row == all.origins[i].row + stride)
      all.ahead[i] += all.ahead[i + 1];
  }
  return all;
}

Matrix Residuals(const Model& model, const Transitions& data, const Matrix& weights) {
  const Matrix z = data.Inputs();
  Matrix errors = model.Nominal(z);
  EachBlock(*model.features(), z, [&](int first, const Matrix& phi) {
    AddProductTransposed(1, phi, weights, errors.Rows(first, phi.rows()));
  });
  const Space& space = model.seen().reachable();
  for (int i = 0; i < errors.rows(); ++i) {
    for (int j = 0; j < errors.cols(); ++j)
      errors(i, j) = space.Difference(j, data.next(i, j), space.Confine(j, errors(i, j)));
  }
  return errors;
}

std::vector<Matrix> WeightsWithout(const Model& model, const Transitions& data,
                                   const std::vector<int>& parts) {
  const int size = model.features()->size(), n = data.x.cols(), count = std::ranges::max(parts) + 1;
  const Matrix z = data.Inputs(), base = model.Nominal(z);
  Matrix rows(data.size(), size + n);  // [Φ | targets]
  (*model.features())(z, rows.Cols(0, size));
  for (int i = 0; i < data.size(); ++i) {
    for (int j = 0; j < n; ++j)
      rows(i, size + j) = model.observations().Difference(j, data.next(i, j), base(i, j));
  }
  Matrix all(size, size + n);
  AddGram(rows, all);
  std::vector<Matrix> weights(count, model.posterior().Mean());
  for (int part = 0; part < count; ++part) {
    std::vector<int> own;
    for (int i = 0; i < data.size(); ++i) {
      if (parts[i] == part) own.push_back(i);
    }
    Matrix rest(size, size + n);
    if (!own.empty()) AddGram(SelectRows(rows, own), rest);
    std::ranges::transform(all.values(), rest.values(), rest.mutable_values().begin(),
                           std::minus());
    // The subtraction leaves rounding errors, which the ridge must outweigh.
    for (int f = 0; f < size; ++f) rest(f, f) += model.posterior().ridge() + 1e-12 * all(f, f);
    if (!Cholesky(rest)) continue;
    weights[part] = Transposed(rest.Cols(size, n));
    SolveUpperTransposed(rest.Cols(0, size), weights[part]);
  }
  return weights;
}

}  // namespace knr
