#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "knr/model/basis.h"
#include "knr/model/confidence_ball.h"
#include "knr/model/coverage.h"
#include "knr/model/envelope.h"
#include "knr/model/feature_dynamics.h"
#include "knr/model/model_options.h"
#include "knr/model/posterior.h"
#include "knr/model/problem.h"

namespace knr {

// Of the next state, noise included, with one row a query.
struct Prediction {
  Matrix mean;
  Matrix deviation;
};

// x' = f₀(x, u) + Wφ(x, u) + ε, learned from transitions: a feature map and a posterior on W.
//
//   knr::Model model(observations, controls);
//   model.AddRows(x, u, next);
//   model.Refit();
//   const knr::Prediction prediction = model.Predict(x, u);
class Model {
 public:
  Model(Space observations, Space controls, Prior prior = {}, const ModelOptions& options = {},
        std::uint64_t seed = 0);

  // Update the posterior on the present features. They throw on a non-finite entry, naming it, and
  // change nothing.
  void Add(ConstVectorRef x, ConstVectorRef u, ConstVectorRef next);
  void AddRows(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next);

  // Fits the features and the noise to all transitions so far, unless the prior fixed them.
  void Refit(FitEffort effort = FitEffort::kEvidence);
  // True once the data has grown by a share since the last fit: a smaller share if it has surprised
  // the model. Refitting whenever it is due keeps the total time linear in the data.
  bool RefitDue(FitEffort effort = FitEffort::kEvidence) const;
  // True once the inputs have spread well beyond the scale that the features were fitted to.
  bool Outgrown() const;

  Prediction Predict(ConstMatrixRef x, ConstMatrixRef u) const;
  // Dynamics on the present features: with weights still to be set, and with the mean.
  std::shared_ptr<FeatureDynamics> MakeDynamics(int probes = 0) const;
  std::shared_ptr<FeatureDynamics> MeanDynamics() const;
  Envelope envelope() const { return basis_ ? envelope_.Get() : Envelope{}; }

  const Space& observations() const { return observations_; }
  const Space& controls() const { return controls_; }
  const FeaturePtr& features() const { return basis_ ? basis_->features() : prior_.features; }
  const Posterior& posterior() const { return posterior_; }
  std::int64_t transitions() const { return posterior_.count(); }
  // Whether the features and the noise are the prior's, and never fitted.
  bool fixed() const { return !basis_; }
  // How many transitions the last fit by evidence saw.
  int evidence_rows() const { return evidence_rows_; }

  ConfidenceBall Ball() const { return {posterior_, options_.delta, weight_bound()}; }
  // Whether the ball has its stated probability, or is a plug-in estimate.
  bool ball_is_valid() const { return fixed() && weight_bound() > 0; }

  // A loaded model predicts, and goes on learning, as if it had never been saved. Code cannot be
  // saved: `custom` must give the custom features and the nominal model, if there were any.
  void Save(const std::filesystem::path& path) const { Save().Save(path, "model"); }
  static Model Load(const std::filesystem::path& path, const Prior& custom = {});
  Record Save() const;
  static Model Load(const Record& record, const Prior& custom = {});

 private:
  int states() const { return observations_.size(); }
  double weight_bound() const;
  Matrix Inputs(ConstMatrixRef x, ConstMatrixRef u) const;
  Matrix Nominal(ConstMatrixRef z) const;
  void Uncensor(ConstMatrixRef z, ConstMatrixRef next, MatrixRef targets, VectorRef weights) const;
  TrainingRows Training() const;
  void Track(ConstMatrixRef data);
  void Cover(ConstMatrixRef z);

  Space observations_;
  Space controls_;
  ModelOptions options_;
  Prior prior_;
  std::optional<Basis> basis_;
  Posterior posterior_;

  // Kept only where there is a basis to refit.
  Matrix data_;  // rows of (x, u, x' − f₀, weight, x')
  EnvelopeTracker envelope_;
  Coverage coverage_;
  int fitted_rows_ = 0;
  int evidence_rows_ = 0;
  Vector fitted_residuals_;
  double straying_ = 0;  // of the rows since the last fit
};

// Throws unless the model has the problem's numbers of states and controls.
void RequireModelFits(const Model& model, const Problem& problem);

}  // namespace knr
