// The three sampling planners, which differ only in how they turn candidates into the next plan.
#include <algorithm>
#include <cmath>
#include <limits>

#include "sampling_planner.h"

namespace knr {
namespace {

// Model predictive path integral control (Williams et al., 2017): the mean of the candidates under
// the weights exp(−cost/temperature).
class Mppi final : public SamplingPlanner {
 public:
  Mppi(const Space& controls, const PlannerOptions& options)
      : SamplingPlanner(controls, options, 1),
        weights_(options.temperature > 0 ? rollouts().samples()
                                         : 2 + static_cast<int>(std::sqrt(options.samples) / 2)) {}

 private:
  int Wanted() const override { return static_cast<int>(weights_.size()); }

  void Update(std::span<const int> best, MatrixRef plan, MatrixRef) override {
    const Vector& costs = rollouts().costs();
    double temperature = options().temperature;
    if (temperature > 0) {
      best = rollouts().Best(Wanted());  // the classical rule: those worse than the plan count too
    } else {
      // A share of what the best candidate gains on the plan, or on the last of the best if that is
      // nearer. Neither the cost's scale nor an outlier matters, and the mean keeps to one valley.
      // Near a policy there is one valley, and a broader mean evens out the critic's errors.
      const double share = has_policy() ? 0.5 : 0.1;
      const double reference =
          std::ssize(best) < Wanted() && std::isfinite(costs[0]) ? costs[0] : costs[best.back()];
      temperature =
          std::max(share * (reference - costs[best[0]]), std::numeric_limits<double>::min());
    }
    for (size_t i = 0; i < best.size(); ++i) {
      weights_[i] = std::exp((costs[best[0]] - costs[best[i]]) / temperature);
    }
    Average(best, weights_, plan);
  }

  Vector weights_;
};

// The cross-entropy method, as in iCEM (Pinneri et al., 2020): the mean and spread of the elite,
// some of which are carried over.
class Cem final : public SamplingPlanner {
 public:
  Cem(const Space& controls, const PlannerOptions& options)
      : SamplingPlanner(controls, options, 3), weights_(std::max(2, options.samples / 24), 1) {}

 private:
  int Wanted() const override { return static_cast<int>(weights_.size()); }

  void Update(std::span<const int> elite, MatrixRef plan, MatrixRef spread) override {
    constexpr double kMomentum = 0.5, kLeastSpread = 0.01;
    // The proposal's sizes are mostly well below the spread, which this makes up for.
    constexpr double kWidening = 2;
    Average(elite, weights_, plan);
    if (elite.size() < 2) return;  // one candidate has no spread
    for (int t = 0; t < plan.rows; ++t) {
      for (int j = 0; j < plan.cols; ++j) {
        const double reach = space().Reach(j, plan(t, j));
        if (reach == 0) continue;
        double squares = 0;
        for (const int k : elite) squares += Square(rollouts().control(k, t, j) - plan(t, j));
        const double seen =
            kWidening * std::sqrt(squares / static_cast<double>(elite.size())) / reach;
        spread(t, j) = std::clamp(std::lerp(seen, spread(t, j), kMomentum), kLeastSpread, 1.0);
      }
    }
  }

  Vector weights_;
};

// Predictive sampling (Howell et al., 2022): the best candidate.
class PredictiveSampling final : public SamplingPlanner {
 public:
  PredictiveSampling(const Space& controls, const PlannerOptions& options)
      : SamplingPlanner(controls, options, 0) {}

 private:
  int Wanted() const override { return 1; }
  void Update(std::span<const int> best, MatrixRef plan, MatrixRef) override {
    Take(best[0], plan);
  }
};

}  // namespace

std::unique_ptr<Planner> MakeMppi(const Space& controls, const PlannerOptions& options) {
  return std::make_unique<Mppi>(controls, options);
}

std::unique_ptr<Planner> MakeCem(const Space& controls, const PlannerOptions& options) {
  return std::make_unique<Cem>(controls, options);
}

std::unique_ptr<Planner> MakePredictiveSampling(const Space& controls,
                                                const PlannerOptions& options) {
  return std::make_unique<PredictiveSampling>(controls, options);
}

}  // namespace knr
