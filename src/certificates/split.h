#pragma once

#include "repeats.h"

namespace knr {

// The states, measured from the equilibrium.
Matrix Centred(Matrix states, const Vector& equilibrium);

// The distinct runs in a random order, measured from the equilibrium; for an incremental
// certificate, pairs of them side by side. The first `training()` are those on which everything is
// chosen, and the others are held out.
class Split {
 public:
  // Both arguments must outlive this.
  Split(const std::vector<Path>& paths, const CertifyOptions& options);

  int size() const { return static_cast<int>(order_.size()) / sides_; }
  int training() const { return size() - static_cast<int>(options_.holdout * size()); }
  // How many of the given trajectories were joined to others.
  int repeats() const { return repeats_; }

  Path operator[](size_t i) const;
  // Its index among the given trajectories.
  int source(size_t i) const { return runs_.source(order_[i * sides_]); }

 private:
  DistinctPaths runs_;
  const CertifyOptions& options_;
  int sides_, repeats_;
  std::vector<int> order_;
};

}  // namespace knr
