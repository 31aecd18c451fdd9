#include "knr/model/problem.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"

namespace knr {

void Problem::Validate() const {
  observations.Validate("observations");
  controls.Validate("controls");
  if (!cost) Fail("the problem has no cost");
  Require(cost->states() <= observations.size() && cost->controls() <= controls.size(),
          "the cost takes {} states and {} controls, but there are {} and {}", cost->states(),
          cost->controls(), observations.size(), controls.size());
  Require(steps >= 0 && steps <= kMaxSteps, "steps is {}; it must be from 0 to {}", steps,
          kMaxSteps);
  Require(horizon >= 1 && horizon <= kMaxHorizon, "horizon is {}; it must be from 1 to {}", horizon,
          kMaxHorizon);
}

}  // namespace knr
