#include "knr/core/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "knr/core/random.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Estimate WithInterval(double value, const Vector& resampled) {
  return {value, Quantile(resampled, 0.025), Quantile(resampled, 0.975)};
}

}  // namespace

double Mean(ConstVectorRef values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double InterquartileMean(Vector values) {
  std::sort(values.begin(), values.end());
  const size_t cut = values.size() / 4;
  return Mean(ConstVectorRef(values).subspan(cut, values.size() - 2 * cut));
}

double Quantile(Vector values, double share) {
  if (values.empty()) return kNaN;
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()),
                   position - std::floor(position));
}

double Median(Vector values) {
  if (values.empty()) return kNaN;
  const auto numbers_end =
      std::partition(values.begin(), values.end(), [](double v) { return !std::isnan(v); });
  std::sort(values.begin(), numbers_end);
  return values[values.size() / 2] / 2 + values[(values.size() - 1) / 2] / 2;
}

double LogLogSlope(ConstVectorRef curve, int first) {
  Vector x, y;
  for (int i = first; i < std::ssize(curve); ++i) {
    if (!(curve[i] > 0)) return kNaN;
    x.push_back(std::log(i + 1));
    y.push_back(std::log(curve[i]));
  }
  const double centre = Mean(x);
  double covariance = 0, variance = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    covariance += (x[i] - centre) * y[i];
    variance += (x[i] - centre) * (x[i] - centre);
  }
  return x.size() < 2 ? kNaN : covariance / variance;
}

std::vector<Averages> Bootstrap(ConstMatrixRef samples, int resamples, std::uint64_t seed) {
  const int n = samples.cols, cut = n / 4;
  // How often each resample holds each run. Walking the runs in sorted order with these counts
  // gives a resample's trimmed mean without sorting it.
  std::vector<float> counts(static_cast<size_t>(n) * resamples);
  Random random(seed, "bootstrap");
  for (int r = 0; r < resamples; ++r) {
    for (int i = 0; i < n; ++i) ++counts[static_cast<size_t>(random.Index(n)) * resamples + r];
  }
  std::vector<Averages> averages(samples.rows);
  ParallelFor(samples.rows, [&](int row, int) {
    const ConstVectorRef values = samples[row];
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return values[a] < values[b]; });
    Vector means(resamples), trimmed(resamples), seen(resamples);
    const auto kept = [low = 1.0 * cut, high = 1.0 * (n - cut)](double rank) {
      return std::min(std::max(rank, low), high);
    };
    for (const int run : order) {
      const float* count = &counts[static_cast<size_t>(run) * resamples];
      const double share = values[run] / n, trimmed_share = values[run] / (n - 2 * cut);
      for (int r = 0; r < resamples; ++r) {
        means[r] += count[r] * share;
        trimmed[r] += (kept(seen[r] + count[r]) - kept(seen[r])) * trimmed_share;
        seen[r] += count[r];
      }
    }
    averages[row] = {WithInterval(Mean(values), means),
                     WithInterval(InterquartileMean({values.begin(), values.end()}), trimmed)};
  });
  return averages;
}

}  // namespace knr
