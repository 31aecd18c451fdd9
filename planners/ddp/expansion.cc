#include "expansion.h"

#include <Eigen/Eigenvalues>
#include <chrono>

#include "knr/core/threads.h"
#include "knr/planners/trajectory.h"

namespace knr {
namespace {

// Up to this size the decomposition lives on the stack. Beyond it, regularisation does the job.
constexpr int kMaxConvexSize = 32;

void RemoveNegativeCurvature(MatrixRef h) {
  bool dominant = true;
  for (int i = 0; dominant && i < h.rows; ++i) {
    double sum = 0;
    for (int j = 0; j < h.cols; ++j) sum += std::abs(h(i, j));
    dominant = 2 * h(i, i) >= sum;
  }
  if (dominant || h.rows > kMaxConvexSize) return;
  using Small =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxConvexSize, kMaxConvexSize>;
  Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>> matrix(h.data, h.rows, h.cols, h.stride);
  const Eigen::SelfAdjointEigenSolver<Small> solver(matrix);
  const Small& vectors = solver.eigenvectors();
  for (int k = 0; k < h.rows && solver.eigenvalues()[k] < 0; ++k) {
    for (int i = 0; i < h.rows; ++i) {
      for (int j = 0; j < h.cols; ++j)
        h(i, j) -= solver.eigenvalues()[k] * vectors(i, k) * vectors(j, k);
    }
  }
}

}  // namespace

Expansion::Expansion(const PlanQuery& query, int horizon, bool convex)
    : states_(query.dynamics.states()),
      inputs_(query.cost.inputs()),
      convex_(convex),
      jacobians_(horizon * states_, states_ + query.dynamics.controls()),
      gradients_(horizon + 1, inputs_),
      hessians_((horizon + 1) * inputs_, inputs_),
      alive_(horizon + 1, 1),
      scratch_(1) {}

void Expansion::Compute(const PlanQuery& query, ConstMatrixRef states, ConstMatrixRef controls) {
  const bool terminates = query.cost.uses().termination;
  shared_steps_ = query.cost.uses().constant_hessian && !terminates ? controls.rows : 0;
  for (int t = 1; t < states.rows; ++t) {
    alive_[t] = terminates ? alive_[t - 1] * query.cost.Survival(states[t], scratch_[0]) : 1;
  }
  // The result is the same on any number of threads, so a clock may decide whether they pay.
  constexpr double kLeastParallelSeconds = 50e-6;
  constexpr int kPieces = 8;
  scratch_.resize(std::max<size_t>(scratch_.size(), ThreadCount()));
  const auto piece = [&](int index, int thread) {
    for (int t = index * states.rows / kPieces; t < (index + 1) * states.rows / kPieces; ++t) {
      ComputeStep(query, states, controls, t, scratch_[thread]);
    }
  };
  if (seconds_ > kLeastParallelSeconds &&
      Stricter(query.dynamics.batching(), query.cost.batching()) == Batching::kTiles) {
    ParallelFor(kPieces, piece);
  } else {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < kPieces; ++index) piece(index, 0);
    seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
}

void Expansion::ComputeStep(const PlanQuery& query, ConstMatrixRef states, ConstMatrixRef controls,
                            int t, Scratch& scratch) {
  const Cost& cost = query.cost;
  const VectorRef gradient = gradients_[t];
  const MatrixRef hessian = hessians_.Rows(t * inputs_, inputs_);
  if (t < controls.rows) {
    const MatrixRef jacobian = jacobians_.Rows(t * states_, states_);
    query.dynamics.Linearize(states[t], controls[t], jacobian, scratch);
    Scratch::Frame frame(scratch);
    const VectorRef z = CostInputs(cost, {states[t], controls[t], states[t + 1]}, frame);
    cost.RunningGradient(z, query.time + t, gradient, scratch);
    if (t > 0 && t < shared_steps_) return;
    cost.RunningHessian(z, query.time + t, hessian, scratch);
  } else {
    const int n = cost.states();
    Fill(gradient, 0);
    Fill(hessian, 0);
    if (!cost.uses().terminal) return;
    cost.TerminalGradient(states[t].first(n), gradient.first(n), scratch);
    cost.TerminalHessian(states[t].first(n), hessian.Rows(0, n).Cols(0, n), scratch);
  }
  if (convex_) RemoveNegativeCurvature(hessian);
  for (int i = 0; alive_[t] != 1 && i < inputs_; ++i) {
    gradient[i] *= alive_[t];
    for (double& entry : hessian[i]) entry *= alive_[t];
  }
}

}  // namespace knr
