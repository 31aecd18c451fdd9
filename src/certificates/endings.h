#pragma once

#include "modes.h"

namespace knr {

// Tells which trajectories settle somewhere other than the equilibrium. The condition on V cannot:
// a flexible V also falls on the way to a second attractor, and a floor or the ball that is left
// out can cover one.
class Endings {
 public:
  // From training trajectories, measured from the equilibrium. `scales` are one over the typical
  // size of each state. An end is far beyond √most_floor of the typical peak.
  Endings(std::span<const Path> paths, Vector scales, double most_floor);

  // Those of the trajectories that do not stall.
  const Modes& modes() const { return modes_; }

  // Whether it ends away from the equilibrium, and slows down too fast to get there.
  bool Stalls(const Path& path) const;
  // Whether it ends too far away for a floor to excuse it.
  bool EndsFar(const Path& path) const;

 private:
  double Apart(ConstVectorRef a, ConstVectorRef b) const;
  double Size(ConstVectorRef x) const;
  // Whether it ends beyond `distance`, and not just because the slowest mode takes its time.
  bool EndsBeyond(const Path& path, double distance) const;

  Modes modes_;
  Vector scales_;
  double near_ = 0, far_ = 0;
};

}  // namespace knr
