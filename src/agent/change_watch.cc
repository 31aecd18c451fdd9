#include "change_watch.h"

#include "knr/core/statistics.h"
#include "model/coverage.h"

namespace knr {
namespace {

// How far the last `count` rows are from the nearest earlier row, on average. A distance is the
// largest over the inputs, each as a share of its usual range.
double Strangeness(ConstMatrixRef rows, int count) {
  constexpr int kMostRows = 5000, kGap = 5;  // the rows just before are always near
  const Matrix earlier = SelectRows(rows, EvenlySpaced(rows.rows - count - kGap, kMostRows));
  Vector ranges;
  for (int j = 0; j < rows.cols; ++j) {
    const Vector column = Matrix(earlier.Cols(j, 1)).values();
    ranges.push_back(std::max(Quantile(column, 0.98) - Quantile(column, 0.02), 1e-30));
  }
  double sum = 0;
  for (int i = rows.rows - count; i < rows.rows; ++i) {
    double nearest = std::numeric_limits<double>::infinity();
    for (int k = 0; k < earlier.rows(); ++k) {
      double distance = 0;
      for (int j = 0; j < rows.cols; ++j)
        distance = std::max(distance, std::abs(rows(i, j) - earlier(k, j)) / ranges[j]);
      nearest = std::min(nearest, distance);
    }
    sum += nearest;
  }
  return sum / count;
}

}  // namespace

int ChangeWatch::Add(const Model& model, ConstVectorRef residuals) {
  constexpr double kSurprise = 6, kMostOfAStep = 2.5, kCalmStep = 0.5, kSure = 20, kFamiliar = 0.2;
  constexpr double kTrifle = 5e-4;  // of the range of a state's change; less noise counts as that
  constexpr int kLeastRows = 200;
  if (model.inputs().rows - steps_ < kLeastRows) {
    *this = {};
    return 0;
  }
  const Posterior& posterior = model.posterior();
  // A step adds its squared error to the residuals, over the factor by which the model doubted it.
  double surprise = 0;  // in deviations
  for (int j = 0; j < posterior.outputs(); ++j) {
    const double noise = std::max(posterior.noise()[j], kTrifle * model.seen().Width(j));
    surprise = std::fmax(surprise, std::sqrt(posterior.residuals()[j] - residuals[j]) / noise);
  }
  evidence_ = surprise < kSurprise
                  ? std::max(0.0, evidence_ - kCalmStep)
                  : evidence_ + std::min(1 + std::log(surprise / kSurprise), kMostOfAStep);
  steps_ = evidence_ > 0 ? steps_ + 1 : 0;
  if (evidence_ < kSure) return 0;
  evidence_ = 0;
  const int steps = std::exchange(steps_, 0);
  return Strangeness(model.inputs(), steps) < kFamiliar ? steps : 0;
}

void ChangeWatch::Restore(const Vector& saved) {
  evidence_ = saved[0] > 0 ? saved[0] : 0;
  steps_ = saved[1] > 0 ? static_cast<int>(std::min(saved[1], 1e9)) : 0;
}

}  // namespace knr
