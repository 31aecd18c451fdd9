#pragma once

#include "report/page.h"
#include "scores.h"

namespace knr {

// The free run and its band over the longest recording.
void PlotFreeRun(const Model& model, Recordings recordings, int known, Page& page);

// The predictions and their bands against the start of the longest stretch.
void PlotPredictions(const Model& model, const Transitions& data, Page& page);

// The correlation of each state's residuals with their own past, and with each control's.
void PlotCorrelations(const Model& model, const Transitions& data, Page& page);

}  // namespace knr
