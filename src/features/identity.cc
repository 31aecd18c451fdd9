#include "knr/features/maps.h"

namespace knr {
namespace {

class Identity final : public FeatureMap {
 public:
  explicit Identity(int inputs) : FeatureMap(inputs, inputs) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override { Copy(z, phi); }
  void EvaluateBatch(ConstBatch z, Batch phi, Scratch&) const override { Copy(z, size(), phi); }

  void Differentiate(ConstVectorRef, MatrixRef slopes, Scratch&) const override {
    Fill(slopes, 0);
    for (int j = 0; j < size(); ++j) slopes(j, j) = 1;
  }

  std::string name() const override { return "identity"; }
  Record Save() const override { return Describe(); }
};

}  // namespace

FeaturePtr IdentityFeatures(int inputs) { return std::make_shared<Identity>(inputs); }

}  // namespace knr
