#include "knr/model/problem.h"

#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/tracking.h"

namespace knr {
namespace {

void ValidateLimits(const Problem& problem) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto& [lower, upper, constraint] = problem.limits;
  const Space& space = problem.observations;
  for (const Vector* side : {&lower, &upper}) {
    Require(side->empty() || std::ssize(*side) == space.size(),
            "the limits have {} entries; they need one for each of the {} observations",
            side->size(), space.size());
  }
  for (int j = 0; j < space.size(); ++j) {
    const double least = lower.empty() ? -kInfinity : lower[j],
                 most = upper.empty() ? kInfinity : upper[j];
    Require(least < most, "the limits of observation {} contradict each other: from {} to {}", j,
            least, most);
    Require(least <= space.upper[j] && most >= space.lower[j],
            "the limits of observation {}, from {} to {}, contradict its space, from {} to {}", j,
            least, most, space.lower[j], space.upper[j]);
  }
  if (constraint) {
    Require(constraint->inputs() == space.size() + problem.controls.size(),
            "the constraint has {} inputs, but there are {} observations and {} controls",
            constraint->inputs(), space.size(), problem.controls.size());
  }
}

}  // namespace

void Problem::Validate() const {
  observations.Validate("observations");
  controls.Validate("controls");
  if (cost) {
    Require(cost->states() <= observations.size() && cost->controls() <= controls.size(),
            "the cost takes {} states and {} controls, but there are {} and {}", cost->states(),
            cost->controls(), observations.size(), controls.size());
  }
  Require(
      max_change.empty() || (std::ssize(max_change) == controls.size() && controls.levels.empty()),
      "max_change has {} entries; it needs one for each of the {} controls, none of them from a "
      "finite set",
      max_change.size(), controls.size());
  for (const double most : max_change)
    Require(most > 0, "max_change has {}; it must be positive", most);
  ValidateLimits(*this);
  if (const auto* tracking = dynamic_cast<const TrackingCost*>(cost.get())) {
    Require(tracking->states() == observations.size(),
            "the reference has {} columns, but its cost takes {}", tracking->reference().cols(),
            tracking->inner()->states() - observations.size());
  }
  Require(period >= 0 && std::isfinite(period), "period is {}; it must be positive, or 0 for none",
          period);
  Require(steps >= 0 && steps <= kMaxSteps, "steps is {}; it must be from 0 to {}", steps,
          kMaxSteps);
  Require(horizon >= 0 && horizon <= kMaxHorizon, "horizon is {}; it must be from 0 to {}", horizon,
          kMaxHorizon);
}

}  // namespace knr
