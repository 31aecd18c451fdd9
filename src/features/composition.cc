#include "composite.h"
#include "core/linalg.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

class Composition final : public Composite {
 public:
  Composition(const FeaturePtr& outer, const FeaturePtr& inner)
      : Composite("composition", inner->inputs(), outer->size(), {outer, inner}) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef between = frame.TakeMatrix(z.rows, inner().size());
    inner().Evaluate(z, between, scratch);
    outer().Evaluate(between, phi, scratch);
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const Batch between = frame.TakeBatch(inner().size(), z.samples);
    inner().EvaluateBatch(z, between, scratch);
    outer().EvaluateBatch(between, phi, scratch);
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef between = frame.TakeMatrix(1, inner().size());
    const MatrixRef first = frame.TakeMatrix(inputs(), inner().size());
    const MatrixRef second = frame.TakeMatrix(inner().size(), size());
    inner().Evaluate(AsRow(z), between, scratch);
    inner().Differentiate(z, first, scratch);
    outer().Differentiate(between[0], second, scratch);
    Fill(slopes, 0);
    AddProduct(1, first, second, slopes);
  }

  void Bounds(VectorRef largest) const override { outer().Bounds(largest); }

 private:
  const FeatureMap& outer() const { return part(0); }
  const FeatureMap& inner() const { return part(1); }
};

}  // namespace

FeaturePtr Compose(const FeaturePtr& outer, const FeaturePtr& inner) {
  Require(RequireMap(outer).inputs() == RequireMap(inner).size(),
          "the outer map has {} inputs, but the inner one has {} features", outer->inputs(),
          inner->size());
  return std::make_shared<Composition>(outer, inner);
}

}  // namespace knr
