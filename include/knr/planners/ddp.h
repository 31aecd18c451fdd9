#pragma once

#include <memory>

#include "knr/planners/planner.h"

namespace knr {

// Control-limited differential dynamic programming (Tassa, Mansard and Todorov, 2014). It is local,
// so each query begins with `options.search` iterations of predictive sampling. It needs gradients,
// and refuses finite control sets and piecewise constant models. Only the first query allocates.
class Ddp final : public Planner {
 public:
  Ddp(const Space& controls, const PlannerOptions& options);
  ~Ddp() override;

  // After Plan: the states along the plan, one more than the controls.
  ConstMatrixRef states() const;
  // After Plan: K of u = controls()[step] + K·(x − states()[step]), as controls × states.
  ConstMatrixRef gain(int step) const;

  PlanSummary Improve(const PlanQuery& query, MatrixRef plan) override;
  void Forget() override;

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<Planner> search_;
};

}  // namespace knr
