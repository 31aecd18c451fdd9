#pragma once

#include <span>
#include <vector>

#include "knr/core/matrix.h"
#include "knr/core/tile.h"

namespace knr {

using FloatRef = BasicMatrixRef<float>;
using ConstFloatRef = BasicMatrixRef<const float>;

// The stride of a matrix that Multiply may use. Its rows are whole cache lines, and they do not all
// fall into the same few sets of the cache.
int FloatStride(int cols);

// A matrix in single precision, whose rows are padded with zeros to that stride.
class FloatMatrix {
 public:
  FloatMatrix() = default;
  FloatMatrix(int rows, int cols);
  explicit FloatMatrix(ConstMatrixRef values);

  int rows() const { return rows_; }
  int cols() const { return cols_; }
  FloatRef ref() { return {reinterpret_cast<float*>(store_.data()), rows_, cols_, stride_}; }
  ConstFloatRef ref() const {
    return {reinterpret_cast<const float*>(store_.data()), rows_, cols_, stride_};
  }
  operator FloatRef() { return ref(); }
  operator ConstFloatRef() const { return ref(); }
  // All entries, the padding too.
  auto values(this auto&& self) {
    return std::span(self.ref().data, static_cast<size_t>(self.rows_ * self.stride_));
  }

  void CopyTo(MatrixRef values) const;
  Matrix ToMatrix() const;

 private:
  int rows_ = 0, cols_ = 0;
  std::ptrdiff_t stride_ = 0;
  std::vector<Tile> store_;  // for their alignment
};

// Tiles as a matrix, with one row a tile.
inline FloatRef AsFloats(Tile* tiles, int count) {
  return {reinterpret_cast<float*>(tiles), count, kTileSize};
}
inline ConstFloatRef AsFloats(const Tile* tiles, int count) {
  return {reinterpret_cast<const float*>(tiles), count, kTileSize};
}

// c = a·b, and c = aᵀ·b; with `adds`, c += that. b and c are padded as a FloatMatrix is.
void Multiply(ConstFloatRef a, ConstFloatRef b, FloatRef c, bool adds = false);
void MultiplyTransposed(ConstFloatRef a, ConstFloatRef b, FloatRef c, bool adds = false);
// Also writes the zeros that pad the rows of `to`.
void Transpose(ConstFloatRef from, FloatRef to);

}  // namespace knr
