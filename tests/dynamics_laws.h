#pragma once

#include "knr/core/cost.h"
#include "knr/core/dynamics.h"
#include "testing.h"

namespace knr {

inline Batch ToBatch(const Matrix& rows, Scratch::Frame& frame) {
  const Batch batch = frame.TakeBatch(rows.cols(), rows.rows());
  Fill(batch, rows.cols(), 0);
  for (int k = 0; k < rows.rows(); ++k) WriteSample(rows[k], k, batch);
  return batch;
}

inline Matrix ToRows(ConstBatch batch, int entries) {
  Matrix rows(batch.samples, entries);
  for (int k = 0; k < rows.rows(); ++k) ReadSample(batch, k, rows[k]);
  return rows;
}

inline Vector RowOf(const Matrix& m, int i) { return {m[i].begin(), m[i].end()}; }

// The largest gap in each state between the single-precision batch and the double-precision step.
inline Vector BatchErrors(const Dynamics& dynamics, const Matrix& x, const Matrix& u) {
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const Batch next = ToBatch(x, frame);
  dynamics.StepBatch(ToBatch(x, frame), ToBatch(u, frame), next, scratch);
  Vector errors(x.cols());
  for (int k = 0; k < x.rows(); ++k) {
    const Vector exact = dynamics(RowOf(x, k), RowOf(u, k));
    for (int i = 0; i < x.cols(); ++i) {
      if (const double error = std::abs(next(i, k) - exact[i]); !(error <= errors[i]))
        errors[i] = error;
    }
  }
  return errors;
}

inline double JacobianError(const Dynamics& dynamics, const Vector& x, const Vector& u) {
  Scratch scratch;
  Matrix jacobian(dynamics.states(), dynamics.states() + dynamics.controls());
  dynamics.Linearize(x, u, jacobian, scratch);
  Vector z = x;
  z.insert(z.end(), u.begin(), u.end());
  const auto step = [&, n = dynamics.states()](const Vector& at) {
    return dynamics({at.begin(), at.begin() + n}, {at.begin() + n, at.end()});
  };
  return MaxDifference(jacobian, Slopes(step, z));
}

// Checks the batches and the derivatives of a cost against its plain value, at each row of z.
inline void ExpectConsistent(const Cost& cost, const Matrix& z, double tolerance = 1e-4) {
  const int n = cost.states(), m = cost.controls(), time = 3;
  Scratch scratch;
  const auto running = [&](const Vector& at) {
    const ConstVectorRef all = at;
    return Vector{
        cost.Running({all.first(n), all.subspan(n, m), all.subspan(n + m), time}, scratch)};
  };
  const auto terminal = [&](const Vector& x) { return Vector{cost.Terminal(x, scratch)}; };
  const auto hessian_of = [](const auto& f, const Vector& at) {
    return Slopes([&](const Vector& near) { return Slopes(f, near, 1e-4).values(); }, at, 1e-4);
  };
  Scratch::Frame frame(scratch);
  const Batch batch = ToBatch(z, frame);
  Vector costs(z.rows()), terminals(z.rows()), survivals(z.rows()), gradient(z.cols()), last(n);
  cost.RunningBatch({batch, batch.Skip(n), batch.Skip(cost.uses().next ? n + m : 0), time}, costs,
                    scratch);
  cost.TerminalBatch(batch, terminals, scratch);
  cost.SurvivalBatch(batch, survivals, scratch);
  Matrix hessian(z.cols(), z.cols()), last_hessian(n, n);
  for (int k = 0; k < z.rows(); ++k) {
    const Vector at = RowOf(z, k), x(at.begin(), at.begin() + n);
    EXPECT_NEAR(costs[k], running(at)[0], tolerance);
    EXPECT_NEAR(terminals[k], terminal(x)[0], tolerance);
    EXPECT_EQ(survivals[k], cost.Survival(x, scratch));
    cost.RunningGradient(at, time, gradient, scratch);
    cost.RunningHessian(at, time, hessian, scratch);
    cost.TerminalGradient(x, last, scratch);
    cost.TerminalHessian(x, last_hessian, scratch);
    EXPECT_LT(MaxDifference(gradient, Slopes(running, at).values()), tolerance);
    EXPECT_LT(MaxDifference(last, Slopes(terminal, x).values()), tolerance);
    EXPECT_LT(MaxDifference(hessian, hessian_of(running, at)), 10 * tolerance);
    EXPECT_LT(MaxDifference(last_hessian, hessian_of(terminal, x)), 10 * tolerance);
  }
}

}  // namespace knr
