#pragma once

#include <limits>
#include <memory>

#include "knr/core/cost.h"

namespace knr {

// A cost with a target that moves. The reference has one row for each step of the system, and its
// last row is held. The inner cost finds a step's row right after the observation:
//
//   const auto distance = knr::MakeCost<3, 1>([](const auto* x, const auto*) {
//     return knr::Square(x[0] - x[2]);  // two observations, then the target
//   });
//   problem.cost = knr::Tracking(distance, rows);
class TrackingCost final : public Cost {
 public:
  // The first row is for the step `first`.
  TrackingCost(CostPtr inner, Matrix reference, int first = 0);

  const CostPtr& inner() const { return inner_; }
  ConstVectorRef row(int time) const;
  const Matrix& reference() const { return *reference_; }
  // The same, with the terminal cost taken at that step's row, and not at the last one.
  CostPtr EndingAt(int time) const;

  double Running(const Transition& step, Scratch& scratch) const override;
  double Terminal(ConstVectorRef x, Scratch& scratch) const override;
  double Survival(ConstVectorRef x, Scratch& scratch) const override;
  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override;
  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override;
  void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                       Scratch& scratch) const override;
  void RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                      Scratch& scratch) const override;
  Batching batching() const override;

 private:
  VectorRef Joined(ConstVectorRef x, int time, Scratch::Frame& frame) const;
  Batch Joined(ConstBatch x, int time, Scratch::Frame& frame) const;
  VectorRef InnerInputs(int time, Scratch::Frame& frame) const;

  CostPtr inner_;
  std::shared_ptr<const Matrix> reference_;
  int first_, end_ = std::numeric_limits<int>::max();
};

inline CostPtr Tracking(CostPtr inner, Matrix reference) {
  return std::make_shared<TrackingCost>(std::move(inner), std::move(reference));
}

// For a plan that ends at the step `time`. Any cost but a TrackingCost is returned as it is.
CostPtr EndingAt(const CostPtr& cost, int time);

}  // namespace knr
