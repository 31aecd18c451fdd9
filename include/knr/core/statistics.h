#pragma once

#include <cstdint>
#include <vector>

#include "knr/core/matrix.h"

namespace knr {

// Each is NaN if there are no values.
double Mean(ConstVectorRef values);
// The mean without the lowest and the highest ⌊n/4⌋ values.
double InterquartileMean(Vector values);
// With linear interpolation between the sorted values.
double Quantile(Vector values, double share);
// NaN counts as larger than any number, as befits a run that failed.
double Median(Vector values);

// The least-squares slope of log curve[i] against log(i + 1), from the index `first` on. NaN unless
// there are two such points and all are positive.
double LogLogSlope(ConstVectorRef curve, int first);

struct Estimate {
  double value = 0;
  double lower = 0;  // of the 95% percentile bootstrap interval
  double upper = 0;
};

struct Averages {
  Estimate mean;
  Estimate interquartile_mean;
};

// For each row of `samples`, which has one column a run. All rows share the resampled runs.
std::vector<Averages> Bootstrap(ConstMatrixRef samples, int resamples, std::uint64_t seed = 0);

}  // namespace knr
