#pragma once

#include <cmath>
#include <memory>

#include "knr/core/random.h"
#include "knr/planners/trajectory.h"

// A planner of your own: it nudges one control at a time, and keeps what helps. The base class
// shifts the plan, cuts it at the end of the episode and keeps it in bounds.
class CoordinateSearch final : public knr::Planner {
 public:
  using Planner::Planner;

  static std::unique_ptr<Planner> Make(const knr::Space& controls,
                                       const knr::PlannerOptions& options) {
    return std::make_unique<CoordinateSearch>(controls, options);
  }

  knr::PlanSummary Improve(const knr::PlanQuery& query, knr::MatrixRef plan) override {
    const auto cost_of = [&](const knr::Matrix& controls) {
      return knr::Simulate(query.dynamics, query.cost, query.state, controls, query.time).cost;
    };
    knr::Random random(query.seed);
    double least = cost_of(knr::Matrix(plan));
    for (int tried = 0; tried < options().iterations * options().samples; ++tried) {
      knr::Matrix candidate(plan);
      const int t = random.Index(plan.rows), j = random.Index(plan.cols);
      candidate(t, j) += space().Reach(j, plan(t, j)) * std::pow(random.Uniform(-1, 1), 3);
      space().Project(candidate[t]);
      if (const double cost = cost_of(candidate); cost < least) {
        least = cost;
        knr::Copy(candidate, plan);
      }
    }
    return {.iterations = options().iterations, .cost = least};
  }
};
