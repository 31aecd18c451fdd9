#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <functional>
#include <string>

#include "knr/core/error.h"
#include "knr/core/matrix.h"
#include "knr/core/simd.h"

namespace knr {

inline constexpr double kInfinity = HUGE_VAL;

// NaN if an entry is, and infinite if the sizes differ.
inline double MaxDifference(const Vector& a, const Vector& b) {
  double most = a.size() == b.size() ? 0 : kInfinity;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (std::isnan(a[i] - b[i])) return NAN;
    most = std::max(most, std::abs(a[i] - b[i]));
  }
  return most;
}
inline double MaxDifference(ConstMatrixRef a, ConstMatrixRef b) {
  return MaxDifference(Matrix(a).values(), Matrix(b).values());
}

// The textbook product, to test the kernels against.
inline Matrix Times(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.cols());
  for (int i = 0; i < a.rows(); ++i) {
    for (int k = 0; k < a.cols(); ++k) {
      for (int j = 0; j < b.cols(); ++j) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

inline Matrix Plus(Matrix a, const Matrix& b, double factor = 1) {
  for (size_t i = 0; i < b.values().size(); ++i) a.mutable_values()[i] += factor * b.values()[i];
  return a;
}

// Gauss-Jordan elimination, for a positive definite matrix.
inline Matrix Inverse(Matrix a, double* log_determinant = nullptr) {
  Matrix inverse = Matrix::Identity(a.rows());
  for (int i = 0; i < a.rows(); ++i) {
    const double pivot = a(i, i);
    if (log_determinant) *log_determinant += std::log(pivot);
    for (int j = 0; j < a.rows(); ++j) a(i, j) /= pivot, inverse(i, j) /= pivot;
    for (int k = 0; k < a.rows(); ++k) {
      const double factor = k == i ? 0 : a(k, i);
      for (int j = 0; j < a.rows(); ++j)
        a(k, j) -= factor * a(i, j), inverse(k, j) -= factor * inverse(i, j);
    }
  }
  return inverse;
}

// Central differences, one row an output.
inline Matrix Slopes(const std::function<Vector(const Vector&)>& f, const Vector& at,
                     double step = 1e-6) {
  Matrix slopes(static_cast<int>(f(at).size()), static_cast<int>(at.size()));
  for (int j = 0; j < slopes.cols(); ++j) {
    Vector above = at, below = at;
    above[j] += step;
    below[j] -= step;
    above = f(above), below = f(below);
    for (int i = 0; i < slopes.rows(); ++i) slopes(i, j) = (above[i] - below[i]) / (2 * step);
  }
  return slopes;
}

inline ::testing::AssertionResult Refuses(const std::function<void()>& call,
                                          const std::string& words) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos)
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the message is: " << error.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}
#define EXPECT_REFUSED(statement, words) EXPECT_TRUE(::knr::Refuses([&] { statement; }, words))

inline void OnEachInstructionSet(const std::function<void()>& check) {
  for (const std::string& name : InstructionSets()) {
    SCOPED_TRACE(name);
    PinInstructionSet(name);
    check();
  }
  PinInstructionSet("auto");
}

struct TemporaryFile {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("knr-test-" + std::to_string(getpid()));
  ~TemporaryFile() { unlink(path.c_str()); }
};

}  // namespace knr
