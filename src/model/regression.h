#pragma once

#include <cstdint>
#include <optional>

#include "basis.h"
#include "coverage.h"
#include "extent.h"
#include "knr/model/choice.h"
#include "knr/model/posterior.h"
#include "knr/model/problem.h"

namespace knr {

// y = Wφ(z) + ε: a posterior, with the features and the noise refitted as the data grows. If the
// prior fixes those, it is just the posterior, and keeps no data.
class Regression {
 public:
  Regression(const Space& inputs, int outputs, const Prior& prior, const ModelOptions& options,
             std::uint64_t seed, Trend trend = Trend::kOfOptions);

  // Updates the posterior on the present features. If it throws, nothing has changed.
  void Add(const TrainingRows& rows);
  // Fits the features and the noise to all rows so far, and to `more`.
  void Refit(FitEffort effort, const TrainingRows& more = {});
  // A copy with the same features and no rows, to be refitted to others.
  Regression Emptied() const;
  // See Model::KeepLast.
  void KeepLast(int count);
  // See Model::TryNetwork.
  void TryNetwork(double bar);
  // Whether nobody chose the map, and it leaves much unexplained in a few large errors.
  bool LooksRough() const;
  // See Model::RefitDue.
  bool RefitDue(FitEffort effort) const;
  // True once the inputs have spread well beyond the scale that the features were fitted to.
  bool Outgrown() const;
  // Keeps the features on the scale of the data, without a fit by evidence. Call it after Add.
  void KeepScale();

  // See Model::SetWeights.
  void SetWeights(ConstMatrixRef weights);

  Prediction Predict(ConstMatrixRef z) const;
  // The part of Predict's deviation that is no noise. With `outside_only`, just what comes from
  // leaving the range of the data.
  Matrix Doubts(ConstMatrixRef z, bool outside_only) const;

  const FeaturePtr& features() const { return basis_ ? basis_->features() : given_; }
  const Posterior& posterior() const { return posterior_; }
  bool fixed() const { return !basis_; }
  bool trained() const { return basis_ && basis_->trained(); }
  bool fitted() const { return fitted_rows_ > 0; }
  // How many rows the last fit by evidence saw.
  int evidence_rows() const { return evidence_rows_; }

  // What was decided about the features; nothing if they are the user's.
  std::vector<Choice> Choices() const;

  // All rows so far, or none if the prior is fixed.
  TrainingRows rows() const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  void Store(const TrainingRows& rows);
  void Cover(ConstMatrixRef z);
  void Adopt(Basis basis, Posterior posterior, FitEffort effort);

  FeaturePtr given_;
  std::optional<Basis> basis_;
  Posterior posterior_;
  Matrix data_;  // rows of (z, y, weight)
  Coverage coverage_;
  Extent extent_;
  int fitted_rows_ = 0;
  int evidence_rows_ = 0;
  Vector fitted_residuals_;
  double straying_ = 0;  // of the rows since the last fit
  // A network's held-out error over the kernel's, when they were last compared; 0 if never.
  double network_error_ = 0;
  int compared_rows_ = 0;  // how many there were then
};

}  // namespace knr
