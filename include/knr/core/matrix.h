#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

// Only standard containers and views of them cross the library's boundary, so a program may use any
// compiler flags and any Eigen. An Eigen vector `v` passes as `{v.data(), size_t(v.size())}`.
namespace knr {

using Vector = std::vector<double>;
using VectorRef = std::span<double>;
using ConstVectorRef = std::span<const double>;

// A row-major view, whose rows start `stride` entries apart.
template <typename T>
struct BasicMatrixRef {
  T* data = nullptr;
  int rows = 0;
  int cols = 0;
  std::ptrdiff_t stride = cols;

  T& operator()(int i, int j) const { return data[i * stride + j]; }
  std::span<T> operator[](int i) const { return {data + i * stride, static_cast<size_t>(cols)}; }
  BasicMatrixRef Rows(int first, int count) const {
    return {data + first * stride, count, cols, stride};
  }
  BasicMatrixRef Cols(int first, int count) const { return {data + first, rows, count, stride}; }
  operator BasicMatrixRef<const T>() const { return {data, rows, cols, stride}; }
};

using MatrixRef = BasicMatrixRef<double>;
using ConstMatrixRef = BasicMatrixRef<const double>;

inline ConstMatrixRef AsRow(ConstVectorRef v) { return {v.data(), 1, static_cast<int>(v.size())}; }
inline ConstMatrixRef AsColumn(ConstVectorRef v) {
  return {v.data(), static_cast<int>(v.size()), 1};
}
inline MatrixRef AsMutableRow(VectorRef v) { return {v.data(), 1, static_cast<int>(v.size())}; }

inline void Copy(ConstVectorRef from, VectorRef to) {
  std::copy(from.begin(), from.end(), to.begin());
}
inline void Copy(ConstMatrixRef from, MatrixRef to) {
  for (int i = 0; i < from.rows; ++i) Copy(from[i], to[i]);
}
inline void Fill(VectorRef v, double value) { std::fill(v.begin(), v.end(), value); }
inline void Fill(MatrixRef m, double value) {
  for (int i = 0; i < m.rows; ++i) Fill(m[i], value);
}

// Multiplies each row of m by its entry in the column `factors`; m may have more rows than that.
inline void ScaleRows(ConstMatrixRef factors, MatrixRef m) {
  for (int i = 0; i < factors.rows; ++i) {
    const double factor = factors(i, 0);
    for (double& entry : m[i]) entry *= factor;
  }
}

// A dense row-major matrix.
class Matrix {
 public:
  Matrix() = default;
  Matrix(int rows, int cols, double value = 0);
  Matrix(std::initializer_list<std::initializer_list<double>> rows);
  explicit Matrix(ConstMatrixRef other);
  static Matrix Identity(int size, double diagonal = 1);

  int rows() const { return rows_; }
  int cols() const { return cols_; }
  const Vector& values() const { return values_; }
  VectorRef mutable_values() { return values_; }

  MatrixRef ref() { return {values_.data(), rows_, cols_}; }
  ConstMatrixRef ref() const { return {values_.data(), rows_, cols_}; }
  operator MatrixRef() { return ref(); }
  operator ConstMatrixRef() const { return ref(); }

  // Each can be written through, unless the matrix is const.
  double& operator()(int i, int j) { return ref()(i, j); }
  double operator()(int i, int j) const { return ref()(i, j); }
  auto operator[](this auto&& self, int i) { return self.ref()[i]; }
  auto Rows(this auto&& self, int first, int count) { return self.ref().Rows(first, count); }
  auto Cols(this auto&& self, int first, int count) { return self.ref().Cols(first, count); }

  // The first row sets the width of a matrix that has no columns.
  void AppendRow(ConstVectorRef row);

  // Drops rows, or adds rows of zeros.
  void Resize(int rows);

  bool operator==(const Matrix&) const = default;

 private:
  int rows_ = 0;
  int cols_ = 0;
  Vector values_;
};

// The parts, one after the other.
Vector Concatenated(std::initializer_list<ConstVectorRef> parts);
Matrix Transposed(ConstMatrixRef m);
Matrix SelectRows(ConstMatrixRef m, std::span<const int> rows);

}  // namespace knr
