#include "rates.h"

#include "core/require.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

double UsualStep(ConstVectorRef steps) {
  constexpr double kGap = 1.75;  // in median steps; one lost sample makes 2
  Vector usual(steps.begin(), steps.end());
  const double median = Quantile(usual, 0.5);
  std::erase_if(usual, [&](double step) { return step > kGap * median; });
  return Mean(usual);
}

}  // namespace

double TimeStep(ConstMatrixRef times, const std::string& file) {
  constexpr size_t kWindow = 50;
  constexpr double kMostChange = 1.3;
  Vector steps;
  std::vector<int> rows;
  double last = std::nan("");
  for (int t = 0; t < times.rows; ++t) {
    if (std::isnan(times(t, 0))) continue;
    const double step = times(t, 0) - std::exchange(last, times(t, 0));
    if (!(step > 0)) continue;
    steps.push_back(step);
    rows.push_back(t);
  }
  if (steps.empty() || 4 * std::ssize(steps) < times.rows) return 0;
  const double step = UsualStep(steps);
  for (size_t first = 0; first + kWindow <= steps.size(); first += kWindow) {
    const double local = UsualStep(ConstVectorRef(steps).subspan(first, kWindow));
    Require(local < kMostChange * step && step < kMostChange * local,
            "{} has the time step {:.3g}, but {:.3g} near the time {}. A model holds for one rate, "
            "so resample the log, or cut that part out",
            file, step, local, times(rows[first + kWindow / 2], 0));
  }
  return step;
}

bool SameRate(double step, double other) {
  constexpr double kTolerance = 0.1;
  return step == 0 || other == 0 || std::abs(step - other) <= kTolerance * std::max(step, other);
}

}  // namespace knr
