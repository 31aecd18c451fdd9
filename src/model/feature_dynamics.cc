#include "knr/model/feature_dynamics.h"

#include <ceres/jet.h>

#include "core/require.h"

namespace knr {
namespace {

int ControlsOf(const FeaturePtr& features, int states, int probes) {
  if (!features) Fail("features is null");
  Require(probes >= 0, "probes is {}; it must not be negative", probes);
  Require(features->inputs() >= states, "the features have {} inputs, but there are {} states",
          features->inputs(), states);
  return features->inputs() - states + (probes > 0 ? states : 0);
}

template <typename T>
T SquaredNorm(const T* values, int count) {
  T sum = Square(values[0]);
  for (int i = 1; i < count; ++i) sum += Square(values[i]);
  return sum;
}

// Keeps square roots differentiable, and quotients finite, at zero.
constexpr double kTiny = 1e-30;

}  // namespace

FeatureDynamics::FeatureDynamics(FeaturePtr features, DynamicsPtr nominal, Space observations,
                                 int probes)
    : Dynamics(observations.size(), ControlsOf(features, observations.size(), probes)),
      product_(std::move(features), states() + probes),
      nominal_(std::move(nominal)),
      radius_(states()) {
  observations.Validate("observations");
  envelope_.states = std::move(observations);
  if (nominal_) {
    Require(nominal_->states() == states() && nominal_->controls() <= real_controls(),
            "the nominal model has {} states and {} controls, not {} and {}", nominal_->states(),
            nominal_->controls(), states(), real_controls());
  }
}

void FeatureDynamics::SetEnvelope(Envelope envelope) {
  Require(envelope.states.size() == states(), "the envelope has {} states, not {}",
          envelope.states.size(), states());
  envelope_ = std::move(envelope);
}

void FeatureDynamics::SetRadius(Vector radius) {
  RequireFinite("radius", radius, states());
  radius_ = std::move(radius);
}

template <typename T>
void FeatureDynamics::Combine(T* outputs, const T* eta, T* next) const {
  if (const int probes = product_.outputs() - states(); probes > 0) {
    const T reach = sqrt((SquaredNorm(outputs + states(), probes) + kTiny) /
                         Max(SquaredNorm(eta, states()), 1.0));
    for (int i = 0; i < states(); ++i) outputs[i] += radius_[i] * reach * eta[i];
  }
  for (int i = 0; i < states(); ++i) {
    if (envelope_.least_change.empty()) {
      next[i] += outputs[i];
    } else {
      next[i] += Clamp(outputs[i], envelope_.least_change[i], envelope_.most_change[i]);
    }
  }
  for (const auto& [a, b] : envelope_.circles) {
    const T inverse = 1.0 / sqrt(Square(next[a]) + Square(next[b]) + kTiny);
    next[a] *= inverse;
    next[b] *= inverse;
  }
  for (int i = 0; i < states(); ++i) {
    if (std::isfinite(envelope_.states.lower[i]) || std::isfinite(envelope_.states.upper[i])) {
      next[i] = envelope_.states.Confine(i, next[i]);
    }
  }
}

void FeatureDynamics::Parts(ConstVectorRef z, VectorRef base, VectorRef outputs,
                            Scratch& scratch) const {
  product_.Evaluate(z, outputs, scratch);
  if (nominal_)
    return nominal_->Step(z.first(states()), z.subspan(states(), nominal_->controls()), base,
                          scratch);
  Copy(z.first(states()), base);
}

void FeatureDynamics::Step(ConstVectorRef x, ConstVectorRef u, VectorRef next,
                           Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const VectorRef outputs = frame.Take<double>(product_.outputs());
  Parts(Join(x, u.first(real_controls()), frame), next, outputs, scratch);
  Combine(outputs.data(), u.data() + real_controls(), next.data());
}

void FeatureDynamics::StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const Batch z = frame.TakeBatch(features()->inputs(), x.samples);
  Copy(x, states(), z);
  Copy(u, real_controls(), z.Skip(states()));
  const Batch outputs = product_.EvaluateBatch(z, frame, scratch);
  if (nominal_) {
    nominal_->StepBatch(x, u, next, scratch);
  } else {
    Copy(x, states(), next);
  }
  internal::EachTile(x.tiles(), [&](int t) {
    Combine(outputs.tile(t), u.tile(t) + real_controls(), next.tile(t));
  });
}

// Finds the slopes of (f₀, Wφ, η) by (x, u, η), and carries them through Combine on Jets.
void FeatureDynamics::Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                                Scratch& scratch) const {
  const int n = states(), outputs = product_.outputs(), inputs = features()->inputs();
  const int etas = controls() - real_controls(), parts = n + outputs + etas;
  Scratch::Frame frame(scratch);
  const VectorRef z = Join(x, u.first(real_controls()), frame);
  const VectorRef values = frame.Take<double>(parts);
  Parts(z, values.first(n), values.subspan(n, outputs), scratch);
  Copy(u.subspan(real_controls()), values.last(etas));

  const MatrixRef slopes = frame.TakeMatrix(parts, jacobian.cols);
  Fill(slopes, 0);
  for (int i = 0; i < n; ++i) slopes(i, i) = 1;
  if (nominal_) {
    const int m = nominal_->controls();
    nominal_->Linearize(x, u.first(m), slopes.Rows(0, n).Cols(0, n + m), scratch);
  }
  product_.AddJacobian(z, slopes.Rows(n, outputs).Cols(0, inputs), scratch);
  for (int i = 0; i < etas; ++i) slopes(n + outputs + i, inputs + i) = 1;

  constexpr int kWidth = 8;
  const auto jets = frame.Take<ceres::Jet<double, kWidth>>(parts);
  for (int first = 0; first < jacobian.cols; first += kWidth) {
    const int count = std::min(kWidth, jacobian.cols - first);
    for (int i = 0; i < parts; ++i) {
      jets[i].a = values[i];
      for (int j = 0; j < kWidth; ++j) jets[i].v[j] = j < count ? slopes(i, first + j) : 0;
    }
    Combine(jets.data() + n, jets.data() + n + outputs, jets.data());
    for (int i = 0; i < n; ++i) std::copy_n(jets[i].v.data(), count, &jacobian(i, first));
  }
}

Batching FeatureDynamics::batching() const {
  return Stricter(features()->batching(), nominal_ ? nominal_->batching() : Batching::kTiles);
}

bool FeatureDynamics::differentiable() const {
  return features()->differentiable() && (!nominal_ || nominal_->differentiable());
}

}  // namespace knr
