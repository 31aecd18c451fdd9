#include "knr/model/problem.h"

#include "core/require.h"
#include "knr/core/limits.h"

namespace knr {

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
  Require(steps >= 0 && steps <= kMaxSteps, "steps is {}; it must be from 0 to {}", steps,
          kMaxSteps);
  Require(horizon >= 0 && horizon <= kMaxHorizon, "horizon is {}; it must be from 0 to {}", horizon,
          kMaxHorizon);
}

}  // namespace knr
