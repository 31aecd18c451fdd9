#pragma once

#include <limits>
#include <span>

#include "knr/identification/identify.h"

namespace knr {

using Recordings = std::span<const Recording>;

// How the rows of a log make the steps of a model.
struct Pairing {
  History history;
  int shift = 0;   // see IdentifyOptions::control_shift
  int stride = 1;  // rows a step; its control is the mean of theirs

  static Pairing Of(const Model& model) {
    return {model.history(), model.findings().control_shift, model.repeat()};
  }
};

// Steps of a model, in the order of the recordings.
struct Transitions {
  struct Origin {
    int recording, row;  // of x
  };

  Matrix x, u, next;  // u holds the control, then the memory
  std::vector<Origin> origins;
  std::vector<int> ahead;  // for each step, how many from it on follow one another

  int size() const { return x.rows(); }
  // Whether step i does not follow the one before it.
  bool Starts(int i) const { return i == 0 || ahead[i - 1] == 1; }
  Transitions Select(const std::vector<int>& steps) const;
  // A machine that stands still repeats one row exactly, which would pass for an absence of noise.
  Transitions WithoutStandstills() const;
  Matrix Inputs() const;  // (x, u, memory)
  // next − x, or next − f₀ if there is a nominal model.
  Matrix Changes(const Space& space, const Dynamics* nominal = nullptr) const;
};

// Every step that touches no missing value. If there are more than `most`, it takes about so many,
// in runs of `run` steps that are spread evenly.
Transitions Pair(Recordings recordings, const Pairing& pairing,
                 int most = std::numeric_limits<int>::max(), int run = 1);

// The signed errors of a model with these weights, with one row a step.
Matrix Residuals(const Model& model, const Transitions& data, const Matrix& weights);

// For each part, the weights that the model's features get from the steps of all other parts.
// `parts` has the part of each step, from 0.
std::vector<Matrix> WeightsWithout(const Model& model, const Transitions& data,
                                   const std::vector<int>& parts);

}  // namespace knr
