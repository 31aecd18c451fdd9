#include "filter.h"

#include "core/linalg.h"

namespace knr {

Filter::Filter(History history, DynamicsPtr dynamics, const NoiseLevels& noise)
    : history_(std::move(history)),
      dynamics_(std::move(dynamics)),
      noise_(noise),
      n_(history_.observations()),
      m_(history_.controls()),
      now_(n_ + m_ + history_.size()),
      before_(now_),
      covariance_(n_ * (1 + history_.steps()), n_ * (1 + history_.steps())),
      slopes_(n_, size()),
      gains_(n_, size()),
      innovations_(n_),
      variances_(n_),
      jacobian_(n_, static_cast<int>(now_.size())),
      carried_(covariance_) {
  for (int j = 0; j < n_; ++j)
    pushed_.push_back(history_.steps() > 0 ? std::vector{j, n_ + j} : std::vector{j});
}

// Each change is the difference of two noisy observations, and shares one with its neighbour.
void Filter::Start(ConstVectorRef x, ConstVectorRef memory) {
  Copy(x, now_);
  Copy(memory, VectorRef(now_).subspan(n_ + m_));
  Fill(covariance_, 0);
  for (int i = 0; i < size(); ++i) {
    const double variance = Square(noise_.sensor[i % n_]);
    covariance_(i, i) = i < n_ ? variance : 2 * variance;
    if (i >= n_)
      covariance_(i, i - n_) = covariance_(i - n_, i) = i < 2 * n_ ? variance : -variance;
  }
}

void Filter::Move(ConstVectorRef u) {
  std::swap(now_, before_);
  Copy(u, VectorRef(before_).subspan(n_));
  const ConstVectorRef z = before_;
  dynamics_->Step(z.first(n_), z.subspan(n_), VectorRef(now_).first(n_), scratch_);
  history_.Advance<double>(z.data() + n_ + m_, z.data(), u.data(), now_.data(),
                           now_.data() + n_ + m_);
}

void Filter::Linearize() {
  const ConstVectorRef z = before_;
  dynamics_->Linearize(z.first(n_), z.subspan(n_), jacobian_, scratch_);
  Copy(jacobian_.Cols(0, n_), slopes_);
  Copy(jacobian_.Cols(n_ + m_, size() - n_), slopes_.Cols(n_, size() - n_));
}

void Filter::Carry(ConstMatrixRef slopes, ConstMatrixRef errors, MatrixRef carried) const {
  Fill(carried.Rows(0, n_), 0);
  AddProduct(1, slopes, errors, carried.Rows(0, n_));
  if (size() == n_) return;
  for (int j = 0; j < n_; ++j)
    std::ranges::transform(carried[j], errors[j], carried[n_ + j].begin(), std::minus());
  Copy(errors.Rows(n_, size() - 2 * n_), carried.Rows(2 * n_, size() - 2 * n_));
}

void Filter::Widen(ConstVectorRef doubt) {
  Carry(slopes_, covariance_, carried_);
  for (int i = 0; i < size(); ++i) {
    for (int k = 0; k < i; ++k) std::swap(carried_(i, k), carried_(k, i));
  }
  Carry(slopes_, carried_, covariance_);
  for (int i = 0; i < size(); ++i) {  // rounding would let the two triangles drift apart
    for (int k = 0; k < i; ++k) covariance_(i, k) = covariance_(k, i);
  }
  for (int j = 0; j < n_; ++j) {
    const double variance = Square(noise_.process[j]) + (doubt.empty() ? 0 : Square(doubt[j]));
    for (const int i : Pushed(j)) {
      for (const int k : Pushed(j)) covariance_(i, k) += variance;
    }
  }
}

void Filter::Correct(ConstVectorRef observation) {
  constexpr double kLeastVariance = 1e-100;
  for (int j = 0; j < n_; ++j) {
    variances_[j] = std::max(covariance_(j, j) + Square(noise_.sensor[j]), kLeastVariance);
    const VectorRef gain = gains_[j];
    for (int i = 0; i < size(); ++i)
      gain[i] = std::isnan(observation[j]) ? 0 : covariance_(j, i) / variances_[j];
    for (int i = 0; i < size(); ++i) {
      for (int k = 0; k < size(); ++k) covariance_(i, k) -= gain[i] * gain[k] * variances_[j];
    }
    TakeIn(j, observation[j], gain);
  }
}

void Filter::Correct(ConstVectorRef observation, ConstMatrixRef gains) {
  for (int j = 0; j < n_; ++j) TakeIn(j, observation[j], gains[j]);
}

void Filter::TakeIn(int j, double value, ConstVectorRef gain) {
  const double error =
      std::isnan(value) ? 0 : history_.observation_space().Difference(j, value, now_[j]);
  innovations_[j] = error;
  for (int i = 0; i < size(); ++i) now_[i < n_ ? i : i + m_] += gain[i] * error;
}

}  // namespace knr
