#pragma once

#include <cstdint>
#include <vector>

#include "knr/core/scratch.h"
#include "knr/core/space.h"

namespace knr {

// Draws candidates around a plan, with no noise to tune. They span a geometric range of sizes,
// relative to the bounds, and of correlation in time, from white to one offset held throughout.
// Some change only a window of the plan, and a few ignore it and start afresh.
class Proposal {
 public:
  Proposal(const Space& space, int samples, int horizon);

  // `spread`, shaped like the plan, multiplies the noise of continuous controls.
  void Sample(ConstMatrixRef plan, ConstMatrixRef spread, std::uint64_t key, int tile,
              Tile* controls, Scratch& scratch) const;

  // The range of sizes reaches further down as a plan converges. These tell it which candidate was
  // best, or that none beat the plan.
  void Succeeded(int candidate);
  void Failed() { Narrow(0.7); }
  void Forget() { depth_ = kLeastDepth; }

 private:
  // How each candidate of a tile departs from the plan.
  struct Style {
    Tile position;     // in the range of sizes: 0 is the largest, and 1 the smallest
    Tile correlation;  // from one step to the next
    Tile innovation;   // √(1 − correlation²)
    Tile restart;      // 1 to be centred on Space::Rest, else 0
    Tile window;       // how many steps it changes
    Tile switching;    // finite sets: the chance that a new stretch begins at a step,
    Tile mutation;     // and that a stretch holds a random level in place of the plan's
  };
  // What is drawn for each candidate of a tile, once for all its controls.
  struct Draw {
    Tile scale;        // of the noise, in units of Space::Reach
    Tile first, last;  // the window
  };

  static constexpr double kLeastDepth = 3.5, kMostDepth = 12;

  void Narrow(double by);
  void SampleContinuous(const Style& style, const Draw& draw, ConstMatrixRef plan,
                        ConstMatrixRef spread, int j, Tile* controls) const;
  static void SampleFinite(const Style& style, const Draw& draw, ConstMatrixRef plan, int j,
                           const Vector& levels, const Tile* uniform, Tile* controls);

  const Space& space_;
  Vector rest_;
  std::vector<Style> styles_;
  double depth_ = kLeastDepth;  // log(the largest size / the smallest)
};

}  // namespace knr
