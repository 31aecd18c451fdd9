#pragma once

#include <memory>
#include <string>
#include <utility>

#include "knr/core/adaptor.h"
#include "knr/features/feature_map.h"

namespace knr {
namespace internal {

template <typename F, int kWidth>
class FunctionFeatures final : public FeatureMap {
 public:
  FunctionFeatures(int states, int controls, int size, F f, std::string name)
      : FeatureMap(states + controls, size),
        states_(states),
        f_(std::move(f)),
        name_(std::move(name)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    for (int i = 0; i < z.rows; ++i) Call(z[i].data(), phi[i].data());
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    if constexpr (kTakesTiles<F>) {
      EachTile(z.tiles(), [&](int t) { Call(z.tile(t), phi.tile(t)); });
    } else {
      FeatureMap::EvaluateBatch(z, phi, scratch);
    }
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    if constexpr (kTakesTiles<F>) {
      internal::Differentiate<kWidth>([&](const auto* at, auto* phi) { Call(at, phi); }, z, size(),
                                      scratch,
                                      [&](int i, int j, double slope) { slopes(j, i) = slope; });
    } else {
      FeatureMap::Differentiate(z, slopes, scratch);
    }
  }

  std::string name() const override { return name_; }

 private:
  template <typename T>
  void Call(const T* z, T* phi) const {
    f_(z, z + states_, phi);
  }

  int states_;
  F f_;
  std::string name_;
};

}  // namespace internal

// A feature map from f(x, u, phi), written as core/adaptor.h describes. A saved model records
// `name`, and loading it asks for a map of that name.
template <int kStates, int kControls, int kFeatures, typename F>
FeaturePtr MakeFeatures(F f, std::string name = "custom") {
  using Adaptor = internal::FunctionFeatures<F, internal::JetWidth(kStates + kControls)>;
  return std::make_shared<Adaptor>(kStates, kControls, kFeatures, std::move(f), std::move(name));
}

template <typename F>
FeaturePtr MakeFeatures(int states, int controls, int features, F f, std::string name = "custom") {
  using Adaptor = internal::FunctionFeatures<F, internal::kMaxJetWidth>;
  return std::make_shared<Adaptor>(states, controls, features, std::move(f), std::move(name));
}

}  // namespace knr
