#include "planners/box_qp.h"

#include <algorithm>

#include "core/require.h"

namespace knr {

BoxQp::BoxQp(int size) : factor_(size, size), gradient_(size), step_(size), trial_(size) {
  free_.reserve(size);
  last_free_.reserve(size);
}

bool BoxQp::Factorize(ConstMatrixRef h) {
  const int size = static_cast<int>(free_.size());
  for (int i = 0; i < size; ++i) {
    double* row = factor_[i].data();
    for (int j = 0; j < i; ++j) {
      double sum = h(free_[i], free_[j]);
      for (int k = 0; k < j; ++k) sum -= row[k] * factor_(j, k);
      row[j] = sum;  // Lᵢⱼ·Dⱼ, until the row is finished
    }
    double pivot = h(free_[i], free_[i]);
    for (int j = 0; j < i; ++j) {
      const double scaled = row[j];
      row[j] *= factor_(j, j);
      pivot -= scaled * row[j];
    }
    if (!(pivot > 1e-14 * std::abs(h(free_[i], free_[i])))) return false;
    row[i] = 1 / pivot;
  }
  return true;
}

void BoxQp::SolveFree(MatrixRef b) const {
  const int size = static_cast<int>(free_.size());
  const auto subtract = [&](int to, double factor, int from) {
    double* __restrict target = b[free_[to]].data();
    const double* __restrict source = b[free_[from]].data();
    for (int c = 0; c < b.cols; ++c) target[c] -= factor * source[c];
  };
  for (int row = 0, i = 0; row < b.rows; ++row) {
    if (i == size || free_[i] != row) {
      Fill(b[row], 0);
      continue;
    }
    for (int j = 0; j < i; ++j) subtract(i, factor_(i, j), j);
    ++i;
  }
  for (int i = size - 1; i >= 0; --i) {
    for (double& entry : b[free_[i]]) entry *= factor_(i, i);
    for (int j = i + 1; j < size; ++j) subtract(i, factor_(j, i), j);
  }
}

bool BoxQp::Solve(ConstMatrixRef h, ConstVectorRef g, ConstVectorRef lower, ConstVectorRef upper,
                  VectorRef x) {
  constexpr int kMaxIterations = 100;
  const int size = factor_.rows();
  Require(h.rows == size && h.cols == size && std::ssize(x) == size, "the problem's size is not {}",
          size);
  // The change in value from x to trial_, and what the gradient alone predicts for it.
  const auto change = [&](double& predicted) {
    double curvature = 0;
    predicted = 0;
    for (int i = 0; i < size; ++i) {
      predicted += gradient_[i] * (trial_[i] - x[i]);
      for (int j = 0; j < size; ++j) curvature += (trial_[i] - x[i]) * h(i, j) * (trial_[j] - x[j]);
    }
    return predicted + curvature / 2;
  };

  for (int i = 0; i < size; ++i) x[i] = std::clamp(x[i], lower[i], upper[i]);
  bool exact = false;  // whether x is the minimum over the last free set
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    std::swap(free_, last_free_);
    free_.clear();
    for (int i = 0; i < size; ++i) {
      double slope = g[i];
      for (int j = 0; j < size; ++j) slope += h(i, j) * x[j];
      step_[i] = gradient_[i] = slope;
      const bool held = (x[i] == lower[i] && slope >= 0) || (x[i] == upper[i] && slope <= 0);
      if (!held) free_.push_back(i);
    }
    if (exact && free_ == last_free_) return true;
    if (!Factorize(h)) return false;
    SolveFree({step_.data(), size, 1});

    for (double length = 1;; length /= 2) {
      if (length < 1e-12) return true;
      exact = length == 1;
      for (int i = 0; i < size; ++i) {
        const double wanted = x[i] - length * step_[i];
        trial_[i] = std::clamp(wanted, lower[i], upper[i]);
        exact = exact && trial_[i] == wanted;
      }
      double predicted = 0;
      if (exact || (change(predicted) <= 0.1 * predicted && predicted < 0)) break;
    }
    std::copy(trial_.begin(), trial_.end(), x.begin());
    if (exact && std::ssize(free_) == size) return true;
  }
  return true;
}

}  // namespace knr
