#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "knr/features/feature_map.h"

namespace knr {

// A small fully connected network, whose last layer is linear. Trained features, critics,
// certificates and policies all use it.
class Network {
 public:
  // kNormalizedRelu brings a layer's units to the mean 0 and the variance 1, and then rectifies
  // them. kSwish is x·s(x), where a cubic takes s from 0 at −3 to 1 at 3.
  enum class Activation { kTanh, kRelu, kNormalizedRelu, kSwish };
  static constexpr double kLeastVariance = 1e-5;  // added to that of the units
  static constexpr int kMaxLayers = 8;
  // The inputs, and then each layer's outputs, with one row a sample.
  using Pass = std::array<ConstMatrixRef, kMaxLayers + 1>;

  // `widths` run from the inputs to the outputs. Without biases, 0 maps to 0. The weights start as
  // N(0, 1/fan-in), truncated at two deviations.
  Network(std::vector<int> widths, Activation activation, bool biases, std::uint64_t seed);

  int layers() const { return static_cast<int>(widths_.size()) - 1; }
  int width(int i) const { return widths_[i]; }
  int inputs() const { return widths_.front(); }
  int outputs() const { return widths_.back(); }
  Activation activation() const { return activation_; }

  // Layer by layer: the weights as inputs × outputs, then the biases.
  const Vector& parameters() const { return parameters_; }
  VectorRef mutable_parameters() { return parameters_; }
  ConstMatrixRef weights(int layer) const;
  ConstVectorRef biases(int layer) const;  // empty if it has none

  // Through the first `count` layers, on the calling thread. The results live in `frame`.
  Pass Forward(ConstMatrixRef x, int count, Scratch::Frame& frame) const;
  ConstMatrixRef Evaluate(ConstMatrixRef x, Scratch::Frame& frame) const {
    return Forward(x, layers(), frame)[layers()];
  }
  // Adds ∂loss/∂parameters, given a pass through all layers and ∂loss/∂outputs.
  void Backward(const Pass& pass, ConstMatrixRef slopes, VectorRef gradient,
                Scratch& scratch) const;

  Record Save() const;
  static Network Load(const Record& record);

 private:
  // A layer's sums, before its activation.
  MatrixRef Sums(int layer, ConstMatrixRef in, Scratch::Frame& frame) const;

  std::vector<int> widths_;
  Activation activation_;
  bool has_biases_;
  std::vector<int> offsets_;  // of each layer's parameters
  Vector parameters_;
};

// The outputs of a network's first `layers` layers.
FeaturePtr NetworkFeatures(Network network, int layers);

struct TrainingOptions {
  int steps = 1000;
  double rate = 0.008;  // at its peak; it rises briefly, and then falls to zero
  // Errors beyond this count by their size, and not by their square (the pseudo-Huber loss).
  double outlier = 1;
  double jitter = 0;  // uniform noise within this is added to the inputs
  double decay = 0;   // each step shrinks the parameters by this, times the rate
  // The loss is then that of network(x) − network(0).
  bool pinned = false;
  // The parameters stay this near to where they began; 0 for no limit.
  double trust_radius = 0;
  std::uint64_t seed = 0;
  // Adds the gradient of a further loss, at each step.
  std::function<void(const Network&, VectorRef gradient)> penalty = nullptr;
  // Called now and then. It may throw.
  std::function<void()> poll = nullptr;
};

// Adam along the principal axes of each layer, on batches of 128 rows, from the present parameters.
// It works in single precision, so x and y should be standardised.
void Train(ConstMatrixRef x, ConstMatrixRef y, const TrainingOptions& options, Network& network);

}  // namespace knr
