#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "knr/core/indirect.h"
#include "knr/model/choice.h"
#include "knr/model/confidence_ball.h"
#include "knr/model/envelope.h"
#include "knr/model/feature_dynamics.h"
#include "knr/model/findings.h"
#include "knr/model/history.h"
#include "knr/model/model_options.h"
#include "knr/model/problem.h"

namespace knr {

class Regression;
struct TrainingRows;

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
  Model(const Model& other);
  Model(Model&& other) noexcept;
  Model& operator=(const Model& other);
  Model& operator=(Model&& other) noexcept;
  ~Model();

  // Update the posterior on the present features. They throw on a non-finite entry, naming it, and
  // change nothing. A bound of the observations that a state is seen to pass is dropped.
  void Add(ConstVectorRef x, ConstVectorRef u, ConstVectorRef next);
  void AddRows(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next);
  // AddRows and then Refit, with the features evaluated only once.
  void Fit(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next);

  // Fits the features and the noise to all transitions so far, by evidence.
  void Refit(bool may_turn_to_network = true);
  // Turns to trained features for good, if nobody chose the map and a network's error on held-out
  // transitions is below `bar` times that of the present ones. Refit does so, with a bar of 0.9, if
  // the errors look like those of contacts.
  void TryNetwork(double bar);
  // True once the data has grown by a share since the last fit: a smaller share if it was a
  // surprise. Refitting whenever it is due keeps the total time linear in the data.
  bool RefitDue() const;
  // Keeps the features on the scale of the data, without a fit by evidence. Call it after Add.
  void KeepScale();

  // For a system that has changed: keeps the last `count` transitions, and a rough outline of the
  // earlier ones. Nothing happens if the prior fixes the model.
  void KeepLast(int count);

  // Moves the posterior's mean, and takes the noise from the errors that are then left. The next
  // refit undoes it.
  void SetWeights(ConstMatrixRef weights);
  void SetFindings(Findings findings) { findings_ = std::move(findings); }

  // Of the next state.
  Prediction Predict(ConstMatrixRef x, ConstMatrixRef u) const;
  // A free run, with one row for each row of `controls`. Those are as logged: one a step of the
  // system, with no memory. The first rows of the result are `first_states`, which may hold NaN
  // where a value is missing, and the run starts from them. The deviations include all noise.
  Prediction Simulate(ConstMatrixRef first_states, ConstMatrixRef controls) const;
  // f₀ for each row (x, u, ...).
  Matrix Nominal(ConstMatrixRef z) const;
  // Dynamics on the present features: with weights still to be set, and with the mean.
  std::shared_ptr<FeatureDynamics> MakeDynamics(int probes = 0) const;
  std::shared_ptr<FeatureDynamics> MeanDynamics() const;
  Envelope envelope() const;
  // The ranges that the states and their changes have covered.
  const EnvelopeTracker& seen() const { return envelope_; }
  // About how many steps the fastest state takes to cross its usual range; 0 if unknown.
  double Timescale() const { return envelope_.Timescale(); }
  // The logarithm of how much a small error grows in a step, at the mean state and with the
  // controls at rest. It is positive if the system is unstable there.
  double GrowthRate() const;

  const Space& observations() const { return observations_; }
  const Space& controls() const { return controls_; }
  int repeat() const { return options_.repeat; }
  const History& history() const { return history_; }
  const FeaturePtr& features() const;
  const Posterior& posterior() const;
  std::int64_t transitions() const { return posterior().count(); }
  // Whether the features and the noise are the prior's, and never fitted.
  bool fixed() const;
  // Whether the features are a trained network's.
  bool trained() const;
  // How many transitions the last fit by evidence saw.
  int evidence_rows() const;
  // The rows (x, u, memory) that it has kept.
  ConstMatrixRef inputs() const;
  // How many wild values the fits have left out (docs/method.md).
  std::int64_t outliers() const { return outliers_ + findings_.outliers; }
  const Findings& findings() const { return findings_; }
  // As found; or else all of it is taken for process noise.
  NoiseLevels noise() const;
  // The kind of features, their lengthscales and the structure, with the reasons.
  std::vector<Choice> Choices() const;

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
  void RefitWith(const TrainingRows& more);
  void Take(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next, bool refit);
  void Uncensor(ConstMatrixRef z, ConstMatrixRef next, MatrixRef targets, VectorRef weights) const;

  Space observations_;
  Space controls_;
  ModelOptions options_;
  History history_;
  Prior prior_;
  Indirect<Regression> regression_;
  EnvelopeTracker envelope_;
  std::int64_t outliers_ = 0;
  Findings findings_;
};

// Throws unless the model has the problem's numbers of states and controls.
void RequireModelFits(const Model& model, const Problem& problem);

}  // namespace knr
