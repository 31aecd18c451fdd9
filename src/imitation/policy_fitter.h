#pragma once

#include <optional>

#include "knr/imitation/imitate.h"
#include "knr/model/posterior.h"

namespace knr {

// Fits one round's policy after another, each from where the last one ended.
class PolicyFitter {
 public:
  using Penalty = std::function<void(const Network&, VectorRef gradient)>;

  // x and u set the scales. With `pinned`, 0 maps to 0.
  PolicyFitter(const Space& observations, const Space& controls, ConstMatrixRef x, ConstMatrixRef u,
               bool pinned, const ImitateOptions& options);

  // With the scales, and no members.
  const LearnedPolicy& blank() const { return blank_; }

  void Forget();
  void Add(ConstMatrixRef x, ConstMatrixRef u);
  // For a fit that only steers the next round; one in a mixture; and the first of those, or one
  // that is returned alone.
  enum class Effort { kRough, kUsual, kThorough };
  // With `trusted`, it stays near the last fit.
  const Network& Fit(Effort effort, bool trusted, const Penalty& penalty = nullptr);

 private:
  void FitRidge(double radius);

  const ImitateOptions& options_;
  bool pinned_;
  LearnedPolicy blank_;
  Network network_;
  int fits_ = 0;
  Matrix inputs_, targets_;             // for a network
  std::optional<Posterior> posterior_;  // for ridge regression
  double ridge_ = 0;
};

}  // namespace knr
