#include "linalg.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

// A product is cut into pieces of c of this size, each of which one thread computes whole.
constexpr int kPieceRows = 96;
constexpr int kPieceCols = 96;
// Triangular factors are worked through in panels of this many rows.
constexpr int kPanel = 24, kNarrowPanel = 8;

int Pieces(int size, int piece) { return (size + piece - 1) / piece; }

void Multiply(double alpha, StridedMatrix a, ConstMatrixRef b, MatrixRef c, bool upper_only) {
  const auto kernel = ActiveKernels().add_product;
  constexpr double kLeastParallelWork = 3e5;
  if (static_cast<double>(c.rows) * c.cols * b.rows < kLeastParallelWork) {
    return kernel(alpha, a, b, c);
  }
  // Deep factors are taken a slab at a time, which stays in the last cache for all the pieces.
  constexpr int kSlab = 768;
  const int across = Pieces(c.cols, kPieceCols);
  for (int k = 0; k < b.rows; k += kSlab) {
    const ConstMatrixRef slab = b.Rows(k, std::min(kSlab, b.rows - k));
    ParallelFor(Pieces(c.rows, kPieceRows) * across, [&](int piece, int) {
      const int i = piece / across * kPieceRows, j = piece % across * kPieceCols;
      const int rows = std::min(kPieceRows, c.rows - i), cols = std::min(kPieceCols, c.cols - j);
      if (upper_only && j + cols <= i) return;
      kernel(alpha, {a.data + i * a.row_stride + k * a.col_stride, a.row_stride, a.col_stride},
             slab.Cols(j, cols), c.Rows(i, rows).Cols(j, cols));
    });
  }
}

// Nearly all of the work is then in a few large products.
void SolveByHalves(ConstMatrixRef r, MatrixRef x) {
  if (r.rows > kNarrowPanel) {
    const int unit = r.rows > 4 * kNarrowPanel ? 4 * kNarrowPanel : kNarrowPanel;
    const int left = Pieces(r.rows, unit) / 2 * unit, right = r.rows - left;
    SolveByHalves(r.Rows(0, left).Cols(0, left), x.Cols(0, left));
    ActiveKernels().add_product(-1, {x.data, x.stride, 1}, r.Rows(0, left).Cols(left, right),
                                x.Cols(left, right));
    return SolveByHalves(r.Rows(left, right).Cols(left, right), x.Cols(left, right));
  }
  for (int i = 0; i < r.rows; ++i) {
    const double inverse = 1 / r(i, i);
    for (int k = 0; k < x.rows; ++k) {
      double sum = x(k, i);
      for (int j = 0; j < i; ++j) sum -= x(k, j) * r(j, i);
      x(k, i) = sum * inverse;
    }
  }
}

}  // namespace

double Dot(ConstVectorRef a, ConstVectorRef b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double SquaredDistance(ConstVectorRef a, ConstVectorRef b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += Square(a[i] - b[i]);
  return sum;
}

double RootMeanSquare(ConstVectorRef values) {
  return std::sqrt(Dot(values, values) / std::max(1.0, static_cast<double>(values.size())));
}

bool AllFinite(ConstVectorRef values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

void AddProduct(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c) {
  Multiply(alpha, {a.data, a.stride, 1}, b, c, false);
}

void AddTransposedProduct(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c) {
  Multiply(alpha, {a.data, 1, a.stride}, b, c, false);
}

void AddProductTransposed(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c) {
  constexpr int kFewRows = 64;
  if (std::min(a.rows, b.rows) <= kFewRows) return ActiveKernels().add_dots(alpha, a, b, c);
  AddProduct(alpha, a, Transposed(b), c);
}

void AddGram(ConstMatrixRef a, MatrixRef c) { Multiply(1, {a.data, 1, a.stride}, a, c, true); }

bool Cholesky(MatrixRef augmented) {
  const MatrixRef& m = augmented;
  // Subtracts from `count` rows, from `first`, what the finished rows from `done` explain.
  const auto eliminate = [&](int done, int first, int count) {
    const ConstMatrixRef above = m.Rows(done, first - done);
    AddTransposedProduct(-1, above.Cols(first, count), above.Cols(first, m.cols - first),
                         m.Rows(first, count).Cols(first, m.cols - first));
  };
  for (int first = 0; first < m.rows; first += kPanel) {
    const int count = std::min(kPanel, m.rows - first);
    double diagonal[kPanel];
    for (int i = 0; i < count; ++i) diagonal[i] = m(first + i, first + i);
    eliminate(0, first, count);
    for (int i = first; i < first + count; ++i) {
      eliminate(first, i, 1);
      // A pivot this small has lost all but two or three digits to cancellation.
      if (!(m(i, i) > 1e-13 * std::abs(diagonal[i - first]))) return false;
      const double scale = 1 / std::sqrt(m(i, i));
      Fill(m[i].first(i), 0);
      for (double& entry : m[i].subspan(i)) entry *= scale;
    }
  }
  return true;
}

void SolveUpper(ConstMatrixRef r, MatrixRef x) {
  ParallelPieces(x.rows, kPieceRows,
                 [&](int first, int rows) { SolveByHalves(r, x.Rows(first, rows)); });
}

Matrix CholeskyInverse(ConstMatrixRef r) {
  Matrix root = Matrix::Identity(r.rows), inverse(r.rows, r.rows);
  // Row i of R⁻¹ starts at its diagonal.
  ParallelPieces(r.rows, kPanel, [&](int first, int rows) {
    const int rest = r.rows - first;
    SolveUpper(r.Rows(first, rest).Cols(first, rest), root.Rows(first, rows).Cols(first, rest));
  });
  AddGram(Transposed(root), inverse);
  for (int i = 0; i < r.rows; ++i) {
    for (int j = 0; j < i; ++j) inverse(i, j) = inverse(j, i);
  }
  return inverse;
}

void SolveUpperTransposed(ConstMatrixRef r, MatrixRef x) {
  for (int end = r.rows; end > 0; end -= kNarrowPanel) {
    const int first = std::max(0, end - kNarrowPanel);
    ActiveKernels().add_dots(-1, x.Cols(end, r.rows - end),
                             r.Rows(first, end - first).Cols(end, r.rows - end),
                             x.Cols(first, end - first));
    for (int i = end - 1; i >= first; --i) {
      const double inverse = 1 / r(i, i);
      for (int k = 0; k < x.rows; ++k) {
        double sum = x(k, i);
        for (int j = end - 1; j > i; --j) sum -= r(i, j) * x(k, j);
        x(k, i) = sum * inverse;
      }
    }
  }
}

}  // namespace knr
