#include "smoother.h"

#include "core/linalg.h"

namespace knr {

FilterPass::FilterPass(const History& history, DynamicsPtr dynamics, NoiseLevels noise,
                       const Transitions& data)
    : data_(data), noise_(std::move(noise)), filter_(history, std::move(dynamics), noise_) {
  const int n = history.observations(), m = history.controls();
  for (int i = 0; i < data.size(); ++i) {
    if (data.Starts(i)) filter_.Start(data.x[i], data.u[i].subspan(m));
    filter_.Predict(data.u[i].first(m));
    filter_.Correct(data.next[i]);
    gains_.AppendRow(filter_.gains().values());
    innovations_.AppendRow(filter_.innovations());
    variances_.AppendRow(filter_.variances());
    slopes_.AppendRow(filter_.slopes().values());
    next_.AppendRow(filter_.x());
    covariances_.AppendRow(ConstVectorRef(filter_.covariance().values())
                               .first(static_cast<size_t>(n) * filter_.size()));
  }
}

// The disturbance smoother of Durbin and Koopman. `pull` is the slope of the later observations'
// log likelihood by the state, and `stiffness` its variance. At the most likely noise, each
// disturbance's squared pull equals its stiffness on average, so their ratio scales the guess.
NoiseLevels FilterPass::Smooth(std::span<Recording> recordings, int stride) {
  const int n = data_.x.cols(), d = filter_.size();
  const Matrix identity = Matrix::Identity(d);
  Matrix pull(1, d), stiffness(d, d), step(d, d), half(d, d), earlier(1, d);
  Matrix sensor(2, n), process(2, n);  // the sums of squared pulls, and of stiffnesses
  Vector along(d);
  for (int i = data_.size() - 1; i >= 0; --i) {
    if (data_.ahead[i] == 1) Fill(pull, 0), Fill(stiffness, 0);
    const auto [recording, row] = data_.origins[i];
    for (int j = 0; !recordings.empty() && j < n; ++j)
      recordings[recording].states(row + stride, j) =
          next_(i, j) + Dot(Block(covariances_, i)[j], pull[0]);
    for (int j = n - 1; j >= 0; --j) {
      const ConstVectorRef gain = gains(i)[j];
      for (int k = 0; k < d; ++k) along[k] = Dot(stiffness[k], gain);
      const double own_pull = innovations_(i, j) / variances_(i, j) - Dot(gain, pull[0]);
      const double own_stiffness = 1 / variances_(i, j) + Dot(gain, along);
      sensor(0, j) += Square(own_pull), sensor(1, j) += own_stiffness;
      pull(0, j) += own_pull;
      for (int k = 0; k < d; ++k) stiffness(j, k) -= along[k], stiffness(k, j) -= along[k];
      stiffness(j, j) += own_stiffness;
    }
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (const int a : filter_.Pushed(j)) {
        sum += pull(0, a);
        for (const int b : filter_.Pushed(j)) process(1, j) += stiffness(a, b);
      }
      process(0, j) += Square(sum);
    }
    filter_.Carry(Block(slopes_, i), identity, step);
    Fill(earlier, 0), Fill(half, 0);
    AddProduct(1, pull, step, earlier);
    std::swap(pull, earlier);
    AddProduct(1, stiffness, step, half);
    Fill(stiffness, 0);
    AddTransposedProduct(1, step, half, stiffness);
    if (!recordings.empty() && data_.Starts(i)) Write(i, pull, recordings[recording], stride);
  }

  NoiseLevels likelier = noise_;
  const auto factor = [](const Matrix& sums, int j) {
    const double ratio = sums(0, j) / sums(1, j);
    return ratio >= 0 ? std::clamp(std::sqrt(ratio), 0.1, 10.0) : 1;
  };
  for (int j = 0; j < n; ++j)
    likelier.process[j] *= factor(process, j), likelier.sensor[j] *= factor(sensor, j);
  return likelier;
}

// The start of a run of steps, and the rows in its memory.
void FilterPass::Write(int i, const Matrix& pull, Recording& recording, int stride) {
  const int n = data_.x.cols(), row = data_.origins[i].row;
  filter_.Start(data_.x[i], data_.u[i].subspan(recording.controls.cols()));
  for (int k = 0; k < filter_.size(); ++k) {
    const double shift = Dot(filter_.covariance()[k], pull[0]);
    const int j = k % n, at = row - k / n * stride;
    recording.states(at, j) =
        k < n ? filter_.x()[j] + shift
              : recording.states(at + stride, j) - filter_.memory()[k - n] - shift;
  }
}

NoiseLevels EstimateNoise(const History& history, const DynamicsPtr& dynamics,
                          const Transitions& data, NoiseLevels guess, bool pinned, int iterations) {
  constexpr double kLeastShare = 1e-3;  // a level of 0 could never grow again
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const NoiseLevels likelier = FilterPass(history, dynamics, guess, data).Smooth();
    for (int j = 0; j < history.observations(); ++j) {
      if (!pinned)
        guess.sensor[j] = std::max(likelier.sensor[j], kLeastShare * likelier.process[j]);
      guess.process[j] = std::max({likelier.process[j], kLeastShare * guess.sensor[j], 1e-30});
    }
  }
  return guess;
}

}  // namespace knr
