#pragma once

#include "knr/model/model.h"
#include "knr/planners/trajectory.h"

namespace knr {

// Turns the deviations that a model predicts into those that its errors bear out. Each vector has
// one entry for each observation.
struct Calibration {
  Vector noise;    // the size of its usual errors
  Vector usual;    // the deviation that it usually predicts
  Vector factors;  // on the part of a deviation that is beyond the usual one

  // That of a model which is taken at its word.
  static Calibration Of(const Model& model);
  double Doubt(int j, double deviation) const {
    return factors[j] * std::sqrt(std::max(0.0, Square(deviation) - Square(usual[j])));
  }
};

// How far a system may stray from a planned path, if feedback pulls it back. The noise of each step
// is independent, but the model's doubt about a step counts as a bias that persists.
class Tube {
 public:
  struct Options {
    int steps;     // of the path to cover
    Vector sizes;  // for TrackingGains
    Calibration calibration;
  };
  // `dynamics` are the model's, as plans use them.
  Tube(const Model& model, const Dynamics& dynamics, const Trajectory& path,
       const Options& options);

  // Of a value with these slopes by the observation, `step` steps into the path.
  double Deviation(int step, ConstVectorRef slopes) const;
  // Of each observation, with one row more than there are steps.
  Matrix Deviations() const;

 private:
  std::vector<Matrix> covariances_;  // of the observation
};

}  // namespace knr
