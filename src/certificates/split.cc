#include "split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/require.h"
#include "knr/core/random.h"

namespace knr {
namespace {

// Two trajectories side by side, for as long as both last.
Path Paired(const Path& a, const Path& b, const Vector& equilibrium) {
  const int rows = std::min(a.states.rows(), b.states.rows()), n = a.states.cols();
  Path pair{Matrix(rows, 2 * n), Vector(a.times.begin(), a.times.begin() + rows)};
  for (int t = 1; t < rows; ++t) {
    const double elapsed = a.times[t] - a.times[0];
    Require(std::abs(b.times[t] - b.times[0] - elapsed) <= 1e-4 * (a.times[t] - a.times[t - 1]),
            "an incremental certificate needs trajectories with the same time steps; two differ at "
            "row {}",
            t);
  }
  Copy(Centred(a.states, equilibrium).Rows(0, rows), pair.states);
  Copy(Centred(b.states, equilibrium).Rows(0, rows), pair.states.Cols(n, n));
  return pair;
}

}  // namespace

Matrix Centred(Matrix states, const Vector& equilibrium) {
  for (int i = 0; i < states.rows(); ++i) {
    for (int j = 0; j < states.cols(); ++j) states(i, j) -= equilibrium[j];
  }
  return states;
}

Split::Split(const std::vector<Path>& paths, const CertifyOptions& options)
    : runs_(paths, options),
      options_(options),
      sides_(options.condition == Condition::kIncremental ? 2 : 1),
      repeats_(static_cast<int>(paths.size()) - runs_.size()),
      order_(runs_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  Random random(options.seed, "split");
  for (int i = runs_.size(); i > 1; --i) std::swap(order_[i - 1], order_[random.Index(i)]);
  if (runs_.size() < sides_) order_.push_back(0);  // a single run makes a pair with itself
}

Path Split::operator[](size_t i) const {
  const Path& path = runs_[order_[i * sides_]];
  return sides_ == 2 ? Paired(path, runs_[order_[i * sides_ + 1]], options_.equilibrium)
                     : Path{Centred(path.states, options_.equilibrium), path.times};
}

}  // namespace knr
