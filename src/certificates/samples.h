#pragma once

#include <span>

#include "knr/certificates/certificate.h"

namespace knr {

// Every condition compares V at two points. In discrete time they are x and x'. In continuous time
// they are x ∓ ẋ·span/2, for a span so short that the difference of V is its derivative to about
// eight digits; so no function class needs derivatives by x.
struct Difference {
  double span = 1;
  bool discrete = true;
  int stride = 1;  // the samples from x to x'

  double Value(double before, double after) const {
    return discrete ? before : (before + after) / 2;
  }
  double Change(double before, double after) const { return (after - before) / span; }
  // The least level at which the sample has V̇ ≤ −rate·(V − level).
  double Level(double before, double after, double rate) const {
    return Value(before, after) + Change(before, after) / rate;
  }
};

// Those of one trajectory, or of one pair.
struct Samples {
  Matrix points;     // two rows a sample
  Vector distances;  // from the equilibrium, or between the pair

  int count() const { return static_cast<int>(distances.size()); }
};

// ‖x‖ for a row of `states` numbers, and ‖x − y‖ for one of twice as many.
double Distance(ConstVectorRef row, int states);

// Writes the state at `time`, by linear interpolation. Returns false if the path does not cover it.
bool StateAt(const Path& path, double time, VectorRef state);

// x − y for a pair of trajectories side by side, and x for a single one.
Path Deviation(Path path, int states);

// With `start`, the first state is a sample that does not move, which a barrier must contain.
Samples MakeSamples(const Path& path, int states, Difference difference, int window, bool trim,
                    bool start);

// V at each point of each of the samples.
std::vector<Vector> ValuesOf(const Potential& potential, std::span<const Samples> samples);

// How some trajectories move.
struct Motion {
  Vector scales;         // one over the typical size of each state
  Matrix points;         // a few states, from all over
  double peak = 0;       // the median of the largest distance
  double time = 0;       // in which a state typically changes by its own size
  double decay = 0;      // the median rate at which the squared distance falls from its peak
  bool shrinks = false;  // whether most end nearer than they began
  double rest = 0;       // the median of the last distance, over `peak`

  // With so many steps as one.
  Motion Every(int stride) const {
    return {scales,         points,  peak, std::max(time / stride, std::min(time, 1.0)),
            decay * stride, shrinks, rest};
  }
};

// The point where they end together, if it is away from the equilibrium and they have not come half
// of the way to that; else empty. On a short log a flexible V would fall all the same.
Vector GatheringElsewhere(std::span<const Path> paths, double peak);

// How far from the equilibrium they come to rest, as they do if it was rounded; else 0.
double RestingDistance(std::span<const Path> paths);

Motion MeasureMotion(std::span<const Path> paths, int states, bool discrete);

}  // namespace knr
