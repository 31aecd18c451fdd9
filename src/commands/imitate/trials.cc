#include "trials.h"

#include "core/linalg.h"
#include "core/stopwatch.h"
#include "knr/core/statistics.h"
#include "report/player.h"

namespace knr {
namespace {

// The mean over the steps of some trajectories of a call of act(x, time, u), on this thread.
template <typename Make>
double SecondsAStep(const ImitationProblem& problem, const std::vector<Demonstration>& paths,
                    const Make& make) {
  Matrix u(1, problem.controls.size());
  Vector means;
  for (const Demonstration& path : std::span(paths).first(std::min<size_t>(paths.size(), 5))) {
    const Expert act = make();
    const Stopwatch stopwatch;
    for (int t = 0; t < path.expert.rows(); ++t)
      act(path.states.Rows(t, 1).Cols(0, problem.observations.size()), t, u);
    means.push_back(stopwatch.Seconds() / path.expert.rows());
  }
  return Quantile(means, 0.5);
}

}  // namespace

void TestPolicy(const ImitationTask& task, const ImitationTask::Setup& setup,
                const LearnedPolicy& policy, std::uint64_t seed, const Progress& progress,
                JobResult& result) {
  ImitationProblem problem = setup.problem;
  if (setup.truth) problem.dynamics = setup.truth;
  const bool affine = setup.loss_in_states;
  const int tests = task.tests();
  const Matrix starts = DrawStarts(setup, seed, "test", tests);
  const auto poll = [&] { progress.CheckStop(); };
  const Steering alone = [&](int, int, ConstMatrixRef x, ConstMatrixRef, MatrixRef u,
                             Scratch& scratch) { policy.Evaluate(x, u, scratch); };
  const ImitationTask::Trials trials{Demonstrate(problem, starts, nullptr, seed, poll),
                                     Demonstrate(problem, starts, alone, seed, poll)};
  const int n = problem.observations.size();
  Vector losses, by_step(problem.steps + 1);
  for (int i = 0; i < tests; ++i) {
    const Demonstration &ours = trials.policy[i], &theirs = trials.expert[i];
    // One that has failed counts as staying where it last was.
    for (int t = 0; t <= problem.steps; ++t) {
      const ConstVectorRef a = ours.states[std::min(t, ours.states.rows() - 1)];
      const ConstVectorRef b = theirs.states[std::min(t, theirs.states.rows() - 1)];
      double squares = 0;
      for (int j = 0; j < n; ++j)
        squares += Square(problem.observations.IsAngle(j) ? WrapAngle(a[j] - b[j]) : a[j] - b[j]);
      by_step[t] += std::sqrt(squares) / tests;
    }
    const int steps = affine ? ours.states.rows() - 1 : ours.expert.rows();
    Matrix advised(steps, starts.cols());
    if (affine)
      problem.dynamics->StepRows(ours.states.Rows(0, steps), ours.expert.Rows(0, steps), advised);
    for (int t = 0; t < steps; ++t) {
      losses.push_back(std::sqrt(affine ? SquaredDistance(advised[t], ours.states[t + 1])
                                        : SquaredDistance(ours.expert[t], ours.applied[t])));
    }
  }
  result.Show("final_gap", by_step.back());
  result.Show("imitation_loss", Mean(losses));
  Scratch scratch;
  result.Show("policy_step_seconds", SecondsAStep(problem, trials.policy, [&] {
                return [&](ConstMatrixRef x, int, MatrixRef u) { policy.Evaluate(x, u, scratch); };
              }));
  result.Show("expert_step_seconds",
              SecondsAStep(problem, trials.policy, [&] { return problem.make_expert(seed); }));
  result.report.Figure({.title = "Distance from the expert's trajectory",
                        .x_label = "step",
                        .y_label = "mean over new starts",
                        .log_y = true,
                        .series = {{"", Counting(0, by_step.size()), by_step}}});
  const ImitationTask::Verdict verdict = task.Judge(setup, trials, seed);
  for (const auto& [key, value] : verdict.figures) result.Show(key.c_str(), value);
  AddReplays(setup.scene, verdict.replays, result.report);
}

}  // namespace knr
