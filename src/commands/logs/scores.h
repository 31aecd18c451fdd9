#pragma once

#include "experiment/progress.h"
#include "knr/model/model.h"
#include "logs.h"

namespace knr {

inline constexpr int kRolloutSteps = 10;

// One entry for each state. An error in an angle is taken modulo 2π.
struct Scores {
  Vector rmse;
  Vector rollout_rmse;  // after kRolloutSteps steps; NaN if no stretch is that long
  Vector coverage;      // of the 95% bands
};

Scores Score(const Model& model, const Transitions& data, const Progress& progress);

inline constexpr double kBand = 1.959964;  // deviations that hold 95% of a Gaussian

// The free run of a recording after its first `known` rows, and the row at which it begins. A
// missing control is taken to be the one before it. It has no rows if the recording is too short.
struct Simulated {
  Prediction run;
  int first = 0;
};
Simulated SimulateRecording(const Model& model, const Recording& recording, int known);

// The error of such runs, and the share of it inside their 95% bands. Both are NaN if no recording
// is long enough.
struct SimulationScores {
  Vector rmse, coverage;
};
SimulationScores ScoreFreeRuns(const Model& model, Recordings recordings, int known,
                               const Progress& progress);

}  // namespace knr
