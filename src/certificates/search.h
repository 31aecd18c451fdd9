#pragma once

#include "samples.h"

namespace knr {

// V̇ ≤ −rate·(V − level), at samples beyond the radius.
struct Rule {
  double rate = 0, level = 0, radius = 0;

  bool BrokenBy(const Samples& samples, const Vector& values, Difference difference) const;
};

struct Candidate {
  Potential potential;
  std::string name;
  Rule rule = {};
  double floor = 0;
  std::string reached = {};  // in words
  bool passes = false;       // whether the training trajectories all obey the rule
  double merit = 0;          // of the fit; from 1 on, no richer class is tried
  double kept = 1;           // the share of that which the margin for new trajectories leaves

  bool good() const { return passes && merit >= 1; }
  bool operator<(const Candidate& other) const {
    return std::pair(passes, merit * kept) < std::pair(other.passes, other.merit * other.kept);
  }
};

// All that is chosen, on the training trajectories alone.
struct Search {
  const CertifyOptions& options;
  std::span<const Samples> samples;
  Motion motion;
  Difference difference;
  double radius = 0;
  Matrix unsafe = {};  // measured from the equilibrium
  // What the slowest mode allows. Unless it is given, no rate without a level is higher.
  double most_rate = std::numeric_limits<double>::infinity();

  // From the simplest class on, until one is good enough.
  std::vector<Candidate> Run() const;
};

}  // namespace knr
