#include "minimize.h"

#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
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

}  // namespace knr
