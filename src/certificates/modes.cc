#include "modes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/linalg.h"
#include "knr/core/scalar.h"
#include "knr/core/statistics.h"
#include "samples.h"

namespace knr {
namespace {

// The trajectories are dealt into groups. Leaving out each in turn gives standard errors (the
// jackknife), and a figure counts as shown if it holds by so many of them.
constexpr int kGroups = 16;
constexpr double kErrors = 4;

// The limit of ‖Mᵏ‖^(1/k), by repeated squaring.
double SpectralRadius(Matrix m) {
  constexpr int kSquarings = 16;
  double logarithm = 0;
  for (int i = 0; i <= kSquarings; ++i) {
    const double norm = std::sqrt(Dot(m.values(), m.values()));
    if (!(norm > 1e-150)) return 0;
    logarithm += std::ldexp(std::log(norm), -i);
    Matrix square(m.rows(), m.cols());
    AddProduct(1 / Square(norm), m, m, square);
    m = std::move(square);
  }
  return std::exp(logarithm);
}

// Turns [XᵀX | XᵀY] into the least-squares W of Y ≈ X·W. A slight ridge makes W ignore directions
// in which X does not vary.
Matrix Regress(Matrix sums) {
  const int inputs = sums.rows();
  for (int j = 0; j < inputs; ++j) sums(j, j) = (1 + 1e-11) * sums(j, j) + 1e-200;
  if (!Cholesky(sums)) return Matrix(inputs, sums.cols() - inputs);
  Matrix transposed = Transposed(sums.Cols(inputs, sums.cols() - inputs));
  SolveUpperTransposed(sums.Cols(0, inputs), transposed);
  return Transposed(transposed);
}

// A figure from all the groups, and then without each one.
struct Jackknife {
  Vector values;

  double value() const { return values[0]; }
  double margin() const {
    const ConstVectorRef others = ConstVectorRef(values).subspan(1);
    const double mean = Mean(others);
    double squares = 0;
    for (const double other : others) squares += Square(other - mean);
    return kErrors * std::sqrt(squares * (kGroups - 1) / kGroups);
  }
  double lower() const { return value() - margin(); }
  double upper() const { return value() + margin(); }
};

// A row of `Triples` is [x(t), 1, x(t + first lag), x(t + second lag)].
using Triples = std::array<Matrix, kGroups>;

struct Growth {
  Jackknife whole;  // the spectral radius over the second lag
  // That over the radius for the first lag. Noise in x(t) shrinks both alike, and so cancels.
  Jackknife late;
  Matrix map;  // over the second lag
};

Growth MeasureGrowth(const Triples& triples, int n) {
  std::array<Matrix, kGroups> grams;
  for (int g = 0; g < kGroups; ++g) {
    grams[g] = Matrix(n + 1, 3 * n + 1);
    if (triples[g].rows() > 0)
      AddTransposedProduct(1, triples[g].Cols(0, n + 1), triples[g], grams[g]);
  }
  Growth growth;
  for (int omitted = -1; omitted < kGroups; ++omitted) {
    Matrix sums(n + 1, 3 * n + 1);
    for (int g = 0; g < kGroups; ++g) {
      for (size_t k = 0; g != omitted && k < sums.values().size(); ++k)
        sums.mutable_values()[k] += grams[g].values()[k];
    }
    const Matrix maps = Regress(std::move(sums));
    const double first = SpectralRadius(Matrix(maps.Rows(0, n).Cols(0, n)));
    const double second = SpectralRadius(Matrix(maps.Rows(0, n).Cols(n, n)));
    growth.whole.values.push_back(second);
    growth.late.values.push_back(second / std::max(first, 1e-100));
    if (omitted < 0) growth.map = Matrix(maps.Cols(n, n));
  }
  return growth;
}

// The share of the rows that `map` takes nearest to the equilibrium, in units of the spread of x(t)
// in each direction: those in which the slow modes are smallest. Their column of ones is zeroed, so
// that a fit to them keeps the equilibrium in place.
Triples Nearest(const Triples& triples, const Matrix& map, double share) {
  const int n = map.cols();
  Matrix x;
  for (const Matrix& rows : triples) {
    for (int i = 0; i < rows.rows(); ++i) x.AppendRow(rows[i].first(n));
  }
  Matrix sums(n, 2 * n);
  AddTransposedProduct(1, x, x, sums.Cols(0, n));
  Copy(Matrix::Identity(n), sums.Cols(n, n));
  Matrix later(x.rows(), n), weighted(x.rows(), n);
  AddProduct(1, x, map.Rows(0, n), later);
  AddProduct(1, later, Regress(std::move(sums)), weighted);
  Vector sizes(x.rows());
  for (int i = 0; i < x.rows(); ++i) sizes[i] = Dot(later[i], weighted[i]);
  const double most = Quantile(sizes, share);
  Triples nearest;
  for (int g = 0, k = 0; g < kGroups; ++g) {
    for (int i = 0; i < triples[g].rows(); ++i) {
      if (sizes[k++] > most) continue;
      nearest[g].AppendRow(triples[g][i]);
      nearest[g](nearest[g].rows() - 1, n) = 0;
    }
  }
  return nearest;
}

}  // namespace

Modes MeasureModes(std::span<const Path> paths) {
  // The lags are a third and two thirds of a typical trajectory, in whole steps.
  Vector steps, durations;
  for (const Path& path : paths) {
    steps.push_back(path.times[1] - path.times[0]);
    durations.push_back(path.times.back() - path.times[0]);
  }
  const double step = Median(steps), first = step * std::floor(Median(durations) / step / 3 + 1e-6);
  Modes modes{.lag = std::max(2 * first, step)};

  constexpr int kRowsEach = 12, kRowsPerState = 6;
  const int n = paths[0].states.cols();
  Triples triples;
  Vector row(3 * n + 1, 1);
  int rows = 0, used = 0;
  for (const Path& path : paths) {
    const double last = path.times.back() - modes.lag + step / 2;
    const auto count =
        static_cast<int>(std::ranges::upper_bound(path.times, last) - path.times.begin());
    for (int t = 0; t < count; t += 1 + count / kRowsEach) {
      Copy(path.states[t], row);
      if (!StateAt(path, path.times[t] + first, VectorRef(row).subspan(n + 1, n)) ||
          !StateAt(path, path.times[t] + modes.lag, VectorRef(row).last(n)))
        continue;
      triples[used % kGroups].AppendRow(row);
      ++rows;
    }
    used += count > 0 ? 1 : 0;
  }
  if (rows < kRowsPerState * n || used < 2) return modes;

  // A mode that keeps less of its size is what noise or friction leaves of one that fell. And one
  // that loses less than this is marginal.
  constexpr double kLasting = 0.25, kLeastChange = 1e-3;
  const auto decay = [&](const Growth& growth) {
    return -std::log(growth.late.value()) / (modes.lag - first);
  };
  Growth all = MeasureGrowth(triples, n);
  if (all.whole.lower() > 0) modes.decay = -std::log(all.whole.value()) / modes.lag;
  if (all.whole.lower() > kLasting) {
    modes.persists = all.late.upper() > 1 - kLeastChange;
    modes.decay = std::min(modes.decay, decay(all));
  }
  modes.least_decay = modes.decay;
  modes.map = std::move(all.map);
  // A nonlinear system may contract as a whole, and yet leave the equilibrium when it is near it.
  for (const double share : {1.0 / 4, 1.0 / 16, 1.0 / 64}) {
    if (share * rows < kRowsPerState * n) break;
    const Growth near = MeasureGrowth(Nearest(triples, modes.map, share), n);
    modes.persists |= std::min(near.whole.lower(), near.late.lower()) > 1 + kLeastChange;
    if (near.whole.lower() > kLasting && near.late.upper() < 1 - kLeastChange)
      modes.least_decay = std::min(modes.least_decay, decay(near));
  }
  return modes;
}

}  // namespace knr
