#pragma once

#include <cstddef>
#include <cstdint>

#include "knr/core/matrix.h"
#include "knr/core/tile.h"

namespace knr {

// Sine and cosine pairs of projections of a tile. Feature 2p is the cosine of projection p and
// feature 2p + 1 its sine; an odd count leaves the last sine out.
struct FourierTile {
  // Minimax polynomials in r², highest power first, for √2 sin(πr)/r and √2 cos(πr) on [−½, ½].
  static constexpr double kHalfSine[] = {-0.781735364, 3.5935373, -7.30726642, 4.44286098};
  static constexpr double kHalfCosine[] = {0.332109033, -1.89668839, 5.74222326, -6.97907747,
                                           1.41421908};
  // The kernels leave it to the caller to multiply their cosines and sines by these.
  static constexpr double kCosineFactor = kHalfSine[0] * kHalfSine[0];
  static constexpr double kSineFactor = kHalfSine[0] * kHalfCosine[0];

  const Tile* inputs;
  int input_count;
  const float* frequencies;  // projections × inputs, in turns
  int features;
};

// A matrix with any two strides, so that it may be a transpose.
struct StridedMatrix {
  const double* data;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t col_stride;
};

// c = a·b, or c += a·b, in single precision. a(i, k) is a[i·a_row + k·a_depth].
struct FloatProduct {
  static constexpr int kColumnStep = 16;  // `cols` is a multiple of this

  const float* a;
  std::ptrdiff_t a_row, a_depth;
  const float* b;
  std::ptrdiff_t b_stride;
  float* c;
  std::ptrdiff_t c_stride;
  int rows, cols, depth;
  bool adds;
};

// The vector kernels of one instruction set. `weights` are features × outputs, row-major.
struct Kernels {
  using Function = void (*)(const Tile& x, Tile& result);
  Function sin, cos, exp, log, sqrt, tanh, floor;
  void (*atan2)(const Tile& y, const Tile& x, Tile& result);
  // result = (x − centre)·scale, clamped; NaN stays NaN.
  void (*scale_and_clamp)(const Tile& x, float centre, float scale, float lower, float upper,
                          Tile& result);
  // One tile of ‖z − point‖² for each of `count` points, which are rows of `inputs` numbers.
  void (*squared_distances)(const Tile* z, int inputs, const float* points, int count,
                            Tile* result);

  // Fill `count` tiles from a key: uniform on [0, 1), or bell-shaped with mean 0 and variance 1.
  void (*uniform_noise)(std::uint64_t key, int count, Tile* result);
  void (*bell_noise)(std::uint64_t key, int count, Tile* result);

  // out += weightsᵀ φ
  void (*accumulate)(const Tile* phi, int features, const float* weights, int outputs, Tile* out);
  void (*fourier)(const FourierTile& map, Tile* phi);
  // The two above in one, without storing φ.
  void (*accumulate_fourier)(const FourierTile& map, const float* weights, int outputs, Tile* out);

  // c += alpha·a·b
  void (*add_product)(double alpha, StridedMatrix a, ConstMatrixRef b, MatrixRef c);
  // c += alpha·a·bᵀ, for few rows of a
  void (*add_dots)(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c);
  // Rotates `row` into the rows of an upper trapezoid, and leaves past its columns what did not
  // fit. It is fastest if their stride is a multiple of 8.
  void (*rotate_in)(MatrixRef upper, double* row);
  // Writes amplitude·(cos, sin) of each angle, given in turns.
  void (*cos_sin_pairs)(const double* turns, int count, double amplitude, double* pairs);

  // exp(−x) in place, for x ≥ 0.
  void (*decays)(VectorRef values);
  // Whether any value is NaN, or larger in size than its limit.
  bool (*any_above)(ConstVectorRef values, const double* limits);
  // tanh, or max(0, x), in place; and slopes times its derivative, given its outputs.
  void (*activate)(bool relu, VectorRef values);
  void (*activation_slopes)(bool relu, const double* outputs, VectorRef slopes);

  void (*multiply)(const FloatProduct& product);
};

const Kernels& ActiveKernels();

}  // namespace knr
