#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "knr/model/confidence_ball.h"
#include "knr/model/envelope.h"
#include "knr/model/feature_dynamics.h"
#include "knr/model/history.h"
#include "knr/model/regression.h"

namespace knr {

// x' = f₀(x, u) + Wφ(x, u) + ε, learned from transitions: a feature map and a posterior on W.
//
//   knr::Model model(observations, controls);
//   model.Fit(x, u, next);
//   const knr::Prediction prediction = model.Predict(x, u);
//
// With options.history, each `u` is the control followed by the memory (history.h).
class Model {
 public:
  Model(Space observations, Space controls, Prior prior = {}, const ModelOptions& options = {},
        std::uint64_t seed = 0);

  // Update the posterior on the present features. They throw on a non-finite entry, naming it, and
  // change nothing. A bound of the observations that a state is seen to pass is dropped.
  void Add(ConstVectorRef x, ConstVectorRef u, ConstVectorRef next);
  void AddRows(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next);
  // AddRows and then Refit, with the features evaluated only once.
  void Fit(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next);

  // See Regression for these three.
  void Refit() { regression_.Refit(FitEffort::kEvidence); }
  bool RefitDue() const { return regression_.RefitDue(FitEffort::kEvidence); }
  void KeepScale() { regression_.KeepScale(); }

  // Of the next state.
  Prediction Predict(ConstMatrixRef x, ConstMatrixRef u) const;
  // Dynamics on the present features: with weights still to be set, and with the mean.
  std::shared_ptr<FeatureDynamics> MakeDynamics(int probes = 0) const;
  std::shared_ptr<FeatureDynamics> MeanDynamics() const;
  Envelope envelope() const;
  // About how many steps the fastest state takes to cross its usual range; 0 if unknown.
  double Timescale() const { return envelope_.Timescale(); }
  // The logarithm of how much a small error grows in a step, at the mean state and with the
  // controls at rest. It is positive if the system is unstable there.
  double GrowthRate() const;

  const Space& observations() const { return observations_; }
  const Space& controls() const { return controls_; }
  int repeat() const { return options_.repeat; }
  const History& history() const { return history_; }
  const FeaturePtr& features() const { return regression_.features(); }
  const Posterior& posterior() const { return regression_.posterior(); }
  std::int64_t transitions() const { return posterior().count(); }
  // Whether the features and the noise are the prior's, and never fitted.
  bool fixed() const { return regression_.fixed(); }
  int evidence_rows() const { return regression_.evidence_rows(); }
  // The rows (x, u, memory) that it has kept.
  ConstMatrixRef inputs() const { return regression_.rows().z; }

  ConfidenceBall Ball() const { return {posterior(), options_.delta, weight_bound()}; }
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
  void Take(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next, bool refit);
  void Uncensor(ConstMatrixRef z, ConstMatrixRef next, MatrixRef targets, VectorRef weights) const;

  Space observations_;
  Space controls_;
  ModelOptions options_;
  History history_;
  Prior prior_;
  Regression regression_;
  EnvelopeTracker envelope_;
};

// Throws unless the model has the problem's numbers of states and controls.
void RequireModelFits(const Model& model, const Problem& problem);

}  // namespace knr
