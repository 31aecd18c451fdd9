#pragma once

#include <optional>

#include "knr/features/weighted_features.h"
#include "model/basis.h"

namespace knr {

// A quadratic of the state plus one of the other inputs, raised well above every reward so far. A
// flexible fit may promise anything just beyond the data, and a planner would chase that for ever;
// this keeps it to the trend.
class RewardCeiling {
 public:
  RewardCeiling(Space inputs, int states) : inputs_(std::move(inputs)), states_(states) {}

  // From all rows so far. The result depends on them alone, and the work is in proportion to the
  // new ones.
  void Update(const TrainingRows& rows);
  // With one output, raised by `more`; nothing while the rows are too few.
  std::optional<WeightedFeatures> Get(double more) const;

 private:
  void Fit(ConstMatrixRef z, ConstMatrixRef rewards);

  Space inputs_;
  int states_;
  FeaturePtr features_;
  Matrix weights_;
  double excess_ = 0;  // the most that a reward is above the fit
  int next_fit_ = 8, rows_seen_ = 0;
};

}  // namespace knr
