#include <algorithm>

#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"
#include "knr/imitation/imitation_problem.h"

namespace knr {

void ImitationProblem::Validate() const {
  observations.Validate("observations");
  controls.Validate("controls");
  if (!dynamics || !make_expert) Fail("imitation needs dynamics and an expert");
  Require(dynamics->states() >= observations.size() && dynamics->controls() == controls.size(),
          "the dynamics have {} states and {} controls, for {} observations and {} controls",
          dynamics->states(), dynamics->controls(), observations.size(), controls.size());
  Require(steps >= 1 && steps <= kMaxSteps, "the horizon is {}; it must be from 1 to {}", steps,
          kMaxSteps);
  Require(rows_at_once >= 0, "rows_at_once is {}; it must not be negative", rows_at_once);
}

void ImitationProblem::RequireRoomFor(int trajectories) const {
  RequireRoom("the trajectories",
              24.0 * trajectories * steps * (dynamics->states() + controls.size()));
}

std::vector<Demonstration> Demonstrate(const ImitationProblem& problem, ConstMatrixRef starts,
                                       const Steering& steering, std::uint64_t seed,
                                       const std::function<void()>& poll) {
  problem.Validate();
  problem.RequireRoomFor(starts.rows);
  for (int i = 0; i < starts.rows; ++i)
    RequireFinite("a start", starts[i], problem.dynamics->states());
  const int group = problem.rows_at_once > 0 ? problem.rows_at_once : std::max(1, starts.rows);
  std::vector<Demonstration> all(starts.rows);
  ParallelPieces(starts.rows, group, [&](int first, int rows) {
    const std::span<Demonstration> mine = std::span(all).subspan(first, rows);
    const Expert expert = problem.make_expert(DeriveSeed(seed, "expert", first / group));
    Matrix x(starts.Rows(first, rows)), next = x, advice(rows, problem.controls.size()), u = advice;
    const ConstMatrixRef seen = x.Cols(0, problem.observations.size());
    Scratch scratch;
    for (int i = 0; i < rows; ++i) mine[i].states.AppendRow(x[i]);
    for (int t = 0, going = rows; t < problem.steps && going > 0; ++t) {
      if (poll) poll();
      expert(seen, t, advice);
      for (int i = 0; i < rows; ++i) {
        RequireFinite("the expert's control", advice[i], advice.cols());
        problem.controls.Project(advice[i]);
      }
      steering ? steering(first, t, seen, advice, u, scratch) : Copy(advice, u);
      problem.dynamics->StepRows(x, u, next);
      // A trajectory that has failed stays at its last good state, and is no longer recorded.
      for (int i = 0; i < rows; ++i) {
        if (mine[i].failed) continue;
        mine[i].expert.AppendRow(advice[i]);
        mine[i].applied.AppendRow(u[i]);
        mine[i].failed = !std::all_of(next[i].begin(), next[i].end(), [](double v) {
          return std::abs(v) < 1e30;
        }) || (problem.has_failed && problem.has_failed(next[i]));
        going -= mine[i].failed ? 1 : 0;
        if (mine[i].failed) continue;
        Copy(next[i], x[i]);
        mine[i].states.AppendRow(x[i]);
      }
    }
  });
  return all;
}

}  // namespace knr
