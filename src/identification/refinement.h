#pragma once

#include <optional>

#include "dictionary.h"
#include "smoother.h"

namespace knr {

// Fits W to the innovations of a filter that runs over the steps. With no sensor noise those are
// the errors of single steps. The more sensor noise the filter assumes, the less it corrects, until
// they are the errors of a free run whose start was fitted.
class Refinement {
 public:
  // W starts as zero.
  Refinement(History history, Dictionary dictionary, DynamicsPtr nominal, Envelope envelope,
             Transitions data, std::function<void()> poll);

  // Fixes the filter's gains at the present W, and descends by Levenberg-Marquardt. It then sets
  // the prior's scales by evidence, and does so again. Returns false if the model's runs are not
  // finite.
  bool Fit(const NoiseLevels& assumed);

  const Matrix& weights() const { return weights_; }
  void set_weights(Matrix weights) { weights_ = std::move(weights); }
  const FeaturePtr& features() const { return dictionary_.features; }
  DynamicsPtr Dynamics(const Matrix& weights) const;
  // The root mean square of each state's innovations before the last fit, and whether its filter
  // corrected next to nothing.
  const Vector& errors() const { return errors_; }
  bool ran_free() const { return ran_free_; }

 private:
  int parameters() const { return static_cast<int>(weights_.values().size()); }
  bool Weigh(const NoiseLevels& assumed);
  void Descend();
  // The squared weighted innovations. With `linearize`, it also fills normal_.
  double Run(const Matrix& weights, bool linearize);
  // If it is `gradual`, no weight is given a prior far narrower than its present size.
  void FitPrior(bool gradual);
  // [JᵀJ | Jᵀr] with the prior, at these weights.
  Matrix Normal(ConstVectorRef at) const;

  History history_;
  Dictionary dictionary_;
  DynamicsPtr nominal_;
  Envelope envelope_;
  Transitions data_;
  std::function<void()> poll_;

  Matrix weights_;
  std::optional<FilterPass> pass_;
  Matrix scales_;           // of each innovation
  double independent_ = 0;  // how many of them count as independent
  Vector errors_, precisions_;
  bool ran_free_ = false;
  Matrix normal_;  // [JᵀJ | Jᵀr]
  Matrix linearized_at_;
  double linearized_squares_ = 0;
};

}  // namespace knr
