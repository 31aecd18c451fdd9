#pragma once

#include <memory>
#include <vector>

#include "knr/planners/planner.h"
#include "knr/planners/rollouts.h"
#include "proposal.h"

namespace knr {

// Rolls out candidates around the plan, and leaves the next plan to an update rule. Candidate 0 is
// always the plan itself, and the next few are the best of the last iteration.
class SamplingPlanner : public Planner {
 public:
  SamplingPlanner(const Space& controls, const PlannerOptions& options, int carried);

  PlanSummary Improve(const PlanQuery& query, MatrixRef plan) final;
  void Forget() final;

 protected:
  // How many of the best candidates Update looks at.
  virtual int Wanted() const = 0;
  // `best` are candidates that beat the plan, best first; there is at least one. `spread` is 1 at
  // the start of a query.
  virtual void Update(std::span<const int> best, MatrixRef plan, MatrixRef spread) = 0;

  Rollouts& rollouts() { return rollouts_; }
  void Take(int candidate, MatrixRef plan) const;
  // The weighted mean of the candidates as they were rolled out, after clipping. Levels of a finite
  // set have no mean, so with any of those it is the best candidate.
  void Average(std::span<const int> candidates, ConstVectorRef weights, MatrixRef plan) const;

 private:
  void Sample(ConstMatrixRef plan, std::uint64_t key, int tile, Tile* controls,
              Scratch& scratch) const;

  Rollouts rollouts_;
  Proposal proposal_;
  Matrix spread_;
  std::vector<Matrix> carried_;
  int carried_count_ = 0;
};

std::unique_ptr<Planner> MakeMppi(const Space& controls, const PlannerOptions& options);
std::unique_ptr<Planner> MakeCem(const Space& controls, const PlannerOptions& options);
std::unique_ptr<Planner> MakePredictiveSampling(const Space& controls,
                                                const PlannerOptions& options);

}  // namespace knr
