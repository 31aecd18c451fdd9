#pragma once

#include "knr/model/findings.h"
#include "knr/model/history.h"

namespace knr {

// An extended Kalman filter on a model with history. Its state is x and then the changes in the
// memory; the remembered controls are known exactly. The entries of an observation are taken in one
// at a time, which needs no inverse.
//
//   filter.Start(x, memory);
//   for (...) filter.Predict(u), filter.Correct(observation);
class Filter {
 public:
  // A step takes time in the cube of the state's size, so larger states are not filtered.
  static constexpr int kMostStates = 64;
  static bool Suits(const History& history) {
    return history.observations() * (1 + history.steps()) <= kMostStates;
  }

  // The controls of `dynamics` are (u, memory).
  Filter(History history, DynamicsPtr dynamics, const NoiseLevels& noise);

  void set_dynamics(DynamicsPtr dynamics) { dynamics_ = std::move(dynamics); }
  // From values that are as noisy as the sensors make them.
  void Start(ConstVectorRef x, ConstVectorRef memory);
  // `doubt` is a further deviation of each state's process noise in this step.
  void Predict(ConstVectorRef u, ConstVectorRef doubt = {}) { Move(u), Linearize(), Widen(doubt); }
  // An entry that is NaN is skipped.
  void Correct(ConstVectorRef observation);

  // The parts of those two, for callers that have the gains already, or need no covariance.
  void Move(ConstVectorRef u);
  void Linearize();
  void Widen(ConstVectorRef doubt = {});
  void Correct(ConstVectorRef observation, ConstMatrixRef gains);
  // From now on it takes the state as known, and the process as free of noise.
  void Silence() { Fill(covariance_, 0), Fill(noise_.process, 0); }
  bool has_exact_sensors() const { return !noise_.has_sensor_noise(); }
  bool is_silent() const { return std::ranges::max(noise_.process) == 0; }
  // Divides the state's deviations by `factor`.
  void Narrow(double factor) {
    for (double& entry : covariance_.mutable_values()) entry /= factor * factor;
  }

  // Carries small errors of the state, one a column, through a step with these slopes.
  void Carry(ConstMatrixRef slopes, ConstMatrixRef errors, MatrixRef carried) const;
  // The entries of the state that a push on the next x[j] moves: j, and its change if that is kept.
  std::span<const int> Pushed(int j) const { return pushed_[j]; }

  int size() const { return covariance_.rows(); }
  ConstVectorRef x() const { return ConstVectorRef(now_).first(n_); }
  ConstVectorRef memory() const { return ConstVectorRef(now_).subspan(n_ + m_); }
  const Matrix& covariance() const { return covariance_; }
  // Of the last step: the model's (x, u, memory), and ∂x'/∂state.
  const Vector& inputs() const { return before_; }
  const Matrix& slopes() const { return slopes_; }
  // Of the last correction, for each entry: the gain, the innovation and its variance.
  const Matrix& gains() const { return gains_; }
  const Vector& innovations() const { return innovations_; }
  const Vector& variances() const { return variances_; }

 private:
  void TakeIn(int j, double value, ConstVectorRef gain);

  History history_;
  DynamicsPtr dynamics_;
  NoiseLevels noise_;
  int n_, m_;
  std::vector<std::vector<int>> pushed_;
  Vector now_, before_;
  Matrix covariance_, slopes_, gains_;
  Vector innovations_, variances_;
  Matrix jacobian_, carried_;  // working memory
  Scratch scratch_;
};

}  // namespace knr
