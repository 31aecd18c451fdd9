#pragma once

#include <functional>

#include "transitions.h"

namespace knr {

// Cuts recordings into consecutive folds of equal length, and runs models free inside each. If one
// motion repeats, it cuts each period so, since the folds would otherwise be copies of each other.
// It refers to the recordings.
class Validation {
 public:
  static constexpr int kFolds = 4;

  struct Result {
    // The mean logarithm of the error, over the states and over runs of three lengths.
    double score = std::numeric_limits<double>::infinity();
    Matrix errors;  // as Findings::free_run_errors
  };

  Validation(Recordings recordings, const Space& observations);

  std::vector<int> FoldsOf(const Transitions& data) const;
  // The steps of all other folds.
  Transitions Without(int fold, const Transitions& data) const;
  // `dynamics(fold)` is the model to try on that fold.
  Result Judge(const Pairing& pairing, const NoiseLevels& noise,
               const std::function<DynamicsPtr(int fold)>& dynamics) const;

 private:
  struct Window {
    int recording, first, known, rows;  // `rows` includes the known ones
    int fold, kind;
  };
  int FoldOf(int recording, int row) const;
  void AddWindows(const std::vector<Window>& stretches, int kind, int length);

  Recordings recordings_;
  std::vector<std::int64_t> offsets_;  // of each recording among all rows, and then their number
  std::int64_t period_;
  Vector spreads_;  // of each state
  std::vector<Window> windows_;
};

}  // namespace knr
