#pragma once

#include <filesystem>
#include <optional>

#include "knr/core/fields.h"
#include "knr/core/space.h"
#include "knr/features/feature_map.h"
#include "knr/model/posterior.h"
#include "knr/model/projection.h"

namespace knr {

// With r = Yα̂ − (the measured Yα), and g = Yᵀr:
enum class Law {
  kNone,
  kGradient,          // α̂ −= ηg/√t
  kNewton,            // α̂ −= ηA⁻¹g, with A = λI + Σggᵀ
  kRls,               // ridge regression of the measured Yα on Y
  kVelocityGradient,  // α̂ −= ηYᵀBᵀ∇V(x')
};

struct AdaptiveOptions {
  Law law = Law::kRls;
  double step = 0;    // η; 0 takes it from the data, with each feature scaled by its largest value
  double ridge = 0;   // λ; likewise
  double radius = 0;  // of the ball that α̂ is projected onto; 0 for none
  double forgetting = 1;

  void List(Fields& fields);
};

struct AdaptiveProblem {
  // Of any z that you choose: states, errors, the time. Each control has its own weights on them.
  FeaturePtr features;
  Space controls;
  Matrix input_matrix = {};  // B, as states × controls; or give it with each measurement
  // Instead, the features are the rows of Y, one after the other, and all controls share one α.
  bool shared_weights = false;
  // Whether B's size is wrong too. The applied controls are then further features, whose weights A
  // give u = (I − A)⁻¹(nominal + Yα̂). It is not for shared weights or kVelocityGradient.
  bool learns_gain = false;
};

// What followed a step.
struct Measurement {
  ConstVectorRef next;       // x'
  ConstVectorRef predicted;  // f + Bu: the nominal model's x', under the control really applied
  ConstMatrixRef input_matrix = {};       // this step's B, if it varies
  ConstVectorRef lyapunov_gradient = {};  // ∇V(x'), which kVelocityGradient needs
  ConstVectorRef applied = {};  // the control, if the actuator may have given less than was asked
};

// Corrects a nominal controller online, for x' = f(x, t) + B(x, t)(u − Y(z)α) + noise with α
// unknown (Boffi, Tu and Slotine, 2021). Act and Observe allocate nothing.
//
//   knr::AdaptiveController controller({features, controls, b});
//   while (running) {
//     const knr::ConstVectorRef u = controller.Act(x, NominalControl(x));
//     const auto predicted = NominalStep(x, u);
//     x = machine.Step(u);
//     controller.Observe({x, predicted});
//   }
class AdaptiveController {
 public:
  explicit AdaptiveController(AdaptiveProblem problem, const AdaptiveOptions& options = {});

  // nominal + Y(z)α̂, within the bounds. It is valid until the next call.
  ConstVectorRef Act(ConstVectorRef z, ConstVectorRef nominal = {});
  // Learns from the step of the last Act. Throws on a non-finite entry and changes nothing.
  void Observe(const Measurement& measurement);

  // α̂, with one row for each control, or a single row if they share it.
  const Matrix& weights() const { return weights_; }
  ConstVectorRef correction() const { return correction_; }  // Y(z)α̂ at the last Act
  const Matrix& features() const { return y_; }  // Y(z) then; one row unless the weights are shared
  const AdaptiveProblem& problem() const { return problem_; }
  const AdaptiveOptions& options() const { return options_; }

  // A loaded controller goes on from the next Act as this one would. Custom features are saved by
  // their name, and must be passed.
  void Save(const std::filesystem::path& path) const;
  static AdaptiveController Load(const std::filesystem::path& path, const FeaturePtr& custom = {});

 private:
  // Weighted by what forgetting has left of each step.
  struct Sums {
    double steps = 0, inputs = 0, features = 0, residuals = 0, velocities = 0, responses = 0,
           pushes = 0;
    double largest_mismatch = 0;
  };

  int controls() const { return problem_.controls.size(); }
  bool scales_features() const;
  void ApplyGain();
  // Puts the applied controls among the features.
  void TakeControls(ConstVectorRef applied);
  void Predict(ConstMatrixRef y, VectorRef result) const;
  // Sets `inverse_` to B⁺, and returns ‖B‖².
  double Invert(ConstMatrixRef b);
  // Unless it is already larger.
  void SetScale(int feature, double scale);
  void GrowScales();
  void Descend(ConstVectorRef slopes, double step);
  double ScaledNorm();
  void GradientLaw(double weight);
  void VelocityLaw(const Measurement& measurement, ConstMatrixRef b, double weight);
  void LeastSquaresLaw(double weight);
  void RestoreRidge(double unit);
  void RlsLaw(double weight);
  void NewtonLaw(double weight);

  AdaptiveProblem problem_;
  AdaptiveOptions options_;
  Matrix weights_;
  Vector scales_;  // the largest size of each feature so far
  Sums sums_;
  Matrix last_;                         // x' and ∇V(x') at the last step
  std::optional<Posterior> posterior_;  // of kNewton and kRls
  Vector ridges_;                       // what is left of λ on each of its features
  std::optional<BallProjection> projection_;

  // Of the step under way.
  bool acted_ = false;
  bool outgrown_ = false;  // whether a feature is larger than ever
  Matrix y_, scaled_;      // Y's rows, and the same over the squared scales
  Vector inverse_squares_, correction_, wanted_, control_, mismatch_, residual_, row_, target_;
  Matrix direction_, inverse_, gram_;
  double input_size_ = 0;
  bool inverse_is_given_ = false;  // whether inverse_ is that of the problem's B
  Scratch scratch_;
};

}  // namespace knr
