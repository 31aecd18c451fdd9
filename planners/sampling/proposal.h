#pragma once

#include <cstdint>
#include <vector>

#include "knr/core/scratch.h"
#include "knr/core/space.h"

namespace knr {

// Draws candidates around a plan, with no noise to tune: they span a geometric range of sizes,
// relative to the bounds, and of correlation in time, from white to one offset held throughout.
// A few ignore the plan and start afresh.
class Proposal {
 public:
  Proposal(const Space& space, int samples, int horizon);

  // `spread`, shaped like the plan, multiplies the noise of continuous controls.
  void Sample(ConstMatrixRef plan, ConstMatrixRef spread, std::uint64_t key, int tile,
              Tile* controls, Scratch& scratch) const;

 private:
  // How each candidate of a tile departs from the plan.
  struct Style {
    Tile scale;        // of the noise, in units of Space::Reach
    Tile correlation;  // from one step to the next
    Tile innovation;   // √(1 − correlation²)
    Tile restart;      // 1 to be centred on Space::Rest, else 0
    Tile switching;    // finite sets: the chance that a new stretch begins at a step,
    Tile mutation;     // and that a stretch holds a random level in place of the plan's
  };

  void SampleContinuous(const Style& style, ConstMatrixRef plan, ConstMatrixRef spread, int j,
                        Tile* controls) const;
  static void SampleFinite(const Style& style, ConstMatrixRef plan, int j, const Vector& levels,
                           const Tile* uniform, Tile* controls);

  const Space& space_;
  Vector rest_;
  std::vector<Style> styles_;
};

}  // namespace knr
