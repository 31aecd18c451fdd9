#include "minimize.h"

#include <ceres/cost_function.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/problem.h>
#include <ceres/solver.h>
#include <glog/logging.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "linalg.h"

namespace knr {
namespace {

// The objective, for Ceres. It remembers the best point that it was asked about.
class Function final : public ceres::FirstOrderFunction {
 public:
  Function(const Objective& objective, VectorRef best)
      : objective_(objective), best_(best), spare_(best.size()) {}

  bool Evaluate(const double* at, double* loss, double* gradient) const override {
    const VectorRef slopes = gradient ? VectorRef(gradient, spare_.size()) : spare_;
    *loss = objective_({at, spare_.size()}, slopes);
    if (!std::isfinite(*loss) || !AllFinite(slopes)) return false;
    if (*loss < least_) {
      least_ = *loss;
      Copy({at, best_.size()}, best_);
    }
    return true;
  }

  int NumParameters() const override { return static_cast<int>(spare_.size()); }

 private:
  const Objective& objective_;
  VectorRef best_;
  mutable double least_ = std::numeric_limits<double>::infinity();
  mutable Vector spare_;
};

// A problem with one residual more than it has parameters, and with the same JᵀJ, Jᵀr and rᵀr as
// the given one. Those are all that Levenberg-Marquardt looks at.
class Compressed final : public ceres::CostFunction {
 public:
  Compressed(const SumOfSquares& squares, int size) : squares_(squares), size_(size) {
    mutable_parameter_block_sizes()->push_back(size);
    set_num_residuals(size + 1);
  }

  bool Evaluate(const double* const* at, double* residuals, double** jacobians) const override {
    constexpr double kJitter = 1e-12;
    Matrix normal(jacobians ? size_ : 0, size_ + 1);
    double rest = squares_({at[0], static_cast<size_t>(size_)}, normal);
    for (int i = 0; i < normal.rows(); ++i) normal(i, i) *= 1 + kJitter;
    if (!std::isfinite(rest) || !Cholesky(normal) || !AllFinite(normal.values())) return false;
    std::fill_n(residuals, size_, 0);
    for (int i = 0; i < normal.rows(); ++i) {
      residuals[i] = normal(i, size_);
      rest -= residuals[i] * residuals[i];
    }
    residuals[size_] = std::sqrt(std::max(0.0, rest));
    if (jacobians) {
      const MatrixRef jacobian{jacobians[0], size_ + 1, size_};
      Copy(normal.Cols(0, size_), jacobian);
      Fill(jacobian[size_], 0);
    }
    return true;
  }

 private:
  const SumOfSquares& squares_;
  int size_;
};

// Even when told to be silent, Ceres logs some troubles to standard error. The level of its log is
// process-wide, so it is raised only while a solve of ours is running.
class QuietLog {
 public:
  QuietLog() {
    const std::scoped_lock lock(mutex_);
    if (solves_++ == 0) level_ = std::exchange(FLAGS_minloglevel, google::GLOG_FATAL);
  }
  QuietLog(const QuietLog&) = delete;
  QuietLog& operator=(const QuietLog&) = delete;
  ~QuietLog() {
    const std::scoped_lock lock(mutex_);
    if (--solves_ == 0) FLAGS_minloglevel = level_;
  }

 private:
  static inline std::mutex mutex_;
  static inline int solves_ = 0, level_ = 0;
};

}  // namespace

void Minimize(const Objective& objective, const MinimizeOptions& options, VectorRef point) {
  ceres::GradientProblemSolver::Options settings;
  settings.logging_type = ceres::SILENT;
  settings.max_num_iterations = options.iterations;
  settings.function_tolerance = options.function_tolerance;
  settings.gradient_tolerance = options.gradient_tolerance;
  settings.use_approximate_eigenvalue_bfgs_scaling = true;
  ceres::GradientProblemSolver::Summary summary;
  Vector best(point.begin(), point.end());
  const QuietLog quiet;
  ceres::Solve(settings, ceres::GradientProblem(new Function(objective, best)), point.data(),
               &summary);
  // After a failed line search, Ceres gives back the start and drops all progress.
  if (!summary.IsSolutionUsable()) Copy(best, point);
}

void MinimizeSquares(const SumOfSquares& squares, const MinimizeOptions& options, VectorRef point) {
  ceres::Solver::Options settings;
  settings.logging_type = ceres::SILENT;
  settings.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  settings.max_num_iterations = options.iterations;
  settings.function_tolerance = options.function_tolerance;
  settings.gradient_tolerance = options.gradient_tolerance;
  // Nearly a full Gauss-Newton step at first. The region shrinks far faster than it grows.
  settings.initial_trust_region_radius = 1e9;
  ceres::Problem problem;
  problem.AddResidualBlock(new Compressed(squares, static_cast<int>(point.size())), nullptr,
                           point.data());
  ceres::Solver::Summary summary;
  const QuietLog quiet;
  ceres::Solve(settings, &problem, &summary);
}

}  // namespace knr
