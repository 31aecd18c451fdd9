#include "float_matrix.h"

#include <cstring>

#include "core/kernels.h"

namespace knr {
namespace {

int Padded(int cols) {
  constexpr int kStep = FloatProduct::kColumnStep;
  return (cols + kStep - 1) / kStep * kStep;
}

void TransposeFourByFour(const float* from, std::ptrdiff_t from_stride, float* to,
                         std::ptrdiff_t to_stride) {
  using Four = float __attribute__((vector_size(16)));
  Four a, b, c, d;
  const auto load = [&](int i, Four& row) {
    std::memcpy(&row, from + i * from_stride, sizeof row);
  };
  const auto store = [&](int i, Four row) { std::memcpy(to + i * to_stride, &row, sizeof row); };
  load(0, a), load(1, b), load(2, c), load(3, d);
  const Four ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Four ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Four cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Four cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(0, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

}  // namespace

int FloatStride(int cols) { return Padded(Padded(cols) % 128 == 0 ? Padded(cols) + 1 : cols); }

FloatMatrix::FloatMatrix(int rows, int cols)
    : rows_(rows),
      cols_(cols),
      stride_(FloatStride(cols)),
      store_((rows * stride_ + kTileSize - 1) / kTileSize) {}

FloatMatrix::FloatMatrix(ConstMatrixRef values) : FloatMatrix(values.rows, values.cols) {
  for (int i = 0; i < rows_; ++i) std::ranges::copy(values[i], ref()[i].begin());
}

void FloatMatrix::CopyTo(MatrixRef values) const {
  for (int i = 0; i < rows_; ++i) std::ranges::copy(ref()[i], values[i].begin());
}

Matrix FloatMatrix::ToMatrix() const {
  Matrix values(rows_, cols_);
  CopyTo(values);
  return values;
}

void Multiply(ConstFloatRef a, ConstFloatRef b, FloatRef c, bool adds) {
  ActiveKernels().multiply({a.data, a.stride, 1, b.data, b.stride, c.data, c.stride, a.rows,
                            Padded(b.cols), a.cols, adds});
}

void MultiplyTransposed(ConstFloatRef a, ConstFloatRef b, FloatRef c, bool adds) {
  ActiveKernels().multiply({a.data, 1, a.stride, b.data, b.stride, c.data, c.stride, a.cols,
                            Padded(b.cols), a.rows, adds});
}

void Transpose(ConstFloatRef from, FloatRef to) {
  const int rows = from.rows / 4 * 4, cols = from.cols / 4 * 4;
  for (int j = 0; j < cols; j += 4) {
    for (int i = 0; i < rows; i += 4)
      TransposeFourByFour(&from(i, j), from.stride, &to(j, i), to.stride);
  }
  for (int j = 0; j < from.cols; ++j) {
    for (int i = j < cols ? rows : 0; i < from.rows; ++i) to(j, i) = from(i, j);
    std::fill(&to(j, 0) + from.rows, &to(j, 0) + Padded(from.rows), 0);
  }
}

}  // namespace knr
