#include "knr/core/minimize.h"

#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>

#include <cmath>

#include "knr/core/linalg.h"

namespace knr {
namespace {

class Function final : public ceres::FirstOrderFunction {
 public:
  Function(const Objective& objective, size_t size) : objective_(objective), spare_(size) {}

  bool Evaluate(const double* at, double* loss, double* gradient) const override {
    const VectorRef slopes = gradient ? VectorRef(gradient, spare_.size()) : spare_;
    *loss = objective_({at, spare_.size()}, slopes);
    return std::isfinite(*loss) && AllFinite(slopes);
  }

  int NumParameters() const override { return static_cast<int>(spare_.size()); }

 private:
  const Objective& objective_;
  mutable Vector spare_;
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
  ceres::Solve(settings, ceres::GradientProblem(new Function(objective, point.size())),
               point.data(), &summary);
}

}  // namespace knr
