#include "reward_ceiling.h"

#include "core/linalg.h"
#include "features/polynomial.h"
#include "knr/features/maps.h"
#include "knr/model/posterior.h"
#include "model/standardize.h"

namespace knr {

void RewardCeiling::Fit(ConstMatrixRef z, ConstMatrixRef rewards) {
  constexpr double kRidge = 1e-5;  // for each row
  std::vector<InputColumn> parts[2];
  for (const InputColumn& column : StandardColumns(inputs_, z))
    parts[column.source < states_ ? 0 : 1].push_back(column);
  const auto quadratic = [&](const std::vector<InputColumn>& columns) {
    const int count = static_cast<int>(columns.size());
    return OnColumns(BowlFeatures(count), z.cols, columns);
  };
  features_ = Concatenate({quadratic(parts[0]), quadratic(parts[1])});
  Posterior posterior(features_->size(), kRidge * z.rows, {1});
  posterior.AddRows((*features_)(Matrix(z)), rewards);
  weights_ = posterior.Mean();
  excess_ = rows_seen_ = 0;
}

void RewardCeiling::Update(const TrainingRows& rows) {
  constexpr int kMostFitted = 2000;  // a longer fit would hold up a control step
  int count = 0;
  for (; next_fit_ <= std::min(rows.z.rows, kMostFitted); next_fit_ += 1 + next_fit_ / 16)
    count = next_fit_;
  if (count > 0) Fit(rows.z.Rows(0, count), rows.targets.Rows(0, count));
  if (!features_) return;
  const Matrix phi = (*features_)(Matrix(rows.z.Rows(rows_seen_, rows.z.rows - rows_seen_)));
  for (int i = 0; i < phi.rows(); ++i, ++rows_seen_)
    excess_ = std::max(excess_, rows.targets(rows_seen_, 0) - Dot(weights_[0], phi[i]));
}

std::optional<WeightedFeatures> RewardCeiling::Get(double more) const {
  constexpr double kMargin = 3;
  if (!features_) return std::nullopt;
  Matrix weights = weights_;
  weights(0, 0) += kMargin * excess_ + more;  // of the constant
  WeightedFeatures ceiling(features_, 1);
  ceiling.SetWeights(weights);
  return ceiling;
}

}  // namespace knr
