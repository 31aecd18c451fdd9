#include "knr/core/matrix.h"

#include <ranges>

#include "require.h"
#include "reserve.h"

namespace knr {

Matrix::Matrix(int rows, int cols, double value) : rows_(rows), cols_(cols) {
  Require(rows >= 0 && cols >= 0, "a matrix cannot be {} by {}", rows, cols);
  Reserve(values_, static_cast<size_t>(rows) * cols);
  values_.assign(static_cast<size_t>(rows) * cols, value);
}

Matrix::Matrix(std::initializer_list<std::initializer_list<double>> rows) {
  for (const auto& row : rows) AppendRow({row.begin(), row.size()});
}

Matrix::Matrix(ConstMatrixRef other) : Matrix(0, other.cols) {
  Reserve(values_, static_cast<size_t>(std::max(0, other.rows)) * other.cols);
  if (other.stride != other.cols) {
    Resize(other.rows);
    Copy(other, *this);
    return;
  }
  values_.assign(other.data, other.data + other.rows * other.stride);
  rows_ = other.rows;
}

Matrix Matrix::Identity(int size, double diagonal) {
  Matrix identity(size, size);
  for (int i = 0; i < size; ++i) identity(i, i) = diagonal;
  return identity;
}

void Matrix::AppendRow(ConstVectorRef row) {
  if (rows_ == 0 && cols_ == 0) cols_ = static_cast<int>(row.size());
  Require(std::ssize(row) == cols_, "row {} has {} entries, not {}", rows_, row.size(), cols_);
  values_.insert(values_.end(), row.begin(), row.end());
  ++rows_;
}

void Matrix::Resize(int rows) {
  Require(rows >= 0, "a matrix cannot have {} rows", rows);
  values_.resize(static_cast<size_t>(rows) * cols_);
  rows_ = rows;
}

Vector Concatenated(std::initializer_list<ConstVectorRef> parts) {
  return parts | std::views::join | std::ranges::to<Vector>();
}

Matrix Transposed(ConstMatrixRef m) {
  Matrix result(m.cols, m.rows);
  for (int i = 0; i < m.rows; ++i) {
    for (int j = 0; j < m.cols; ++j) result(j, i) = m(i, j);
  }
  return result;
}

Matrix SelectRows(ConstMatrixRef m, std::span<const int> rows) {
  Matrix result(static_cast<int>(rows.size()), m.cols);
  for (int i = 0; i < result.rows(); ++i) Copy(m[rows[i]], result[i]);
  return result;
}

}  // namespace knr
