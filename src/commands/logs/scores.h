#pragma once

#include "experiment/progress.h"
#include "knr/model/model.h"
#include "logs.h"
#include "report/page.h"

namespace knr {

inline constexpr int kRolloutSteps = 10;

// One entry for each state. An error in an angle is taken modulo 2π.
struct Scores {
  Vector rmse;
  Vector rollout_rmse;  // after kRolloutSteps steps; NaN if no stretch is that long
  Vector coverage;      // of the 95% bands
};

Scores Score(const Model& model, const Transitions& data, const Progress& progress);

// Plots the predictions and their bands against the start of the longest stretch.
void PlotPredictions(const Model& model, const Transitions& data, Page& page);

// A shift that explains the data far better than `shift` does, or else `shift`.
int BestShift(const Logs& logs, int shift, const Model& like, const Progress& progress);

}  // namespace knr
