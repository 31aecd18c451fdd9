#include "composite.h"
#include "core/linalg.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

class Concatenation final : public Composite {
 public:
  using Composite::Composite;

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    Each([&](auto& map, int first) { map.Evaluate(z, phi.Cols(first, map.size()), scratch); });
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    Each([&](auto& map, int first) { map.EvaluateBatch(z, phi.Skip(first), scratch); });
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Each([&](auto& map, int first) {
      map.Differentiate(z, slopes.Cols(first, map.size()), scratch);
    });
  }

  void FoldWeights(MatrixRef weights) const override {
    Each([&](auto& map, int first) { map.FoldWeights(weights.Rows(first, map.size())); });
  }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch& scratch) const override {
    Each([&](auto& map, int first) {
      map.Accumulate(z, weights + std::ptrdiff_t{first} * outputs, outputs, out, scratch);
    });
  }

  void Bounds(VectorRef largest) const override {
    Each([&](auto& map, int first) { map.Bounds(largest.subspan(first, map.size())); });
  }

  double MissedVariance(ConstVectorRef z, Scratch& scratch) const override {
    double sum = 0;
    Each([&](auto& map, int) { sum += map.MissedVariance(z, scratch); });
    return sum;
  }

 private:
  // Calls visit(part, the index of its first feature).
  template <typename Visit>
  void Each(const Visit& visit) const {
    int first = 0;
    for (const FeaturePtr& map : parts()) {
      visit(*map, first);
      first += map->size();
    }
  }
};

class Scaled final : public Composite {
 public:
  Scaled(const FeaturePtr& map, Vector factors)
      : Composite("scale", map->inputs(), map->size(), {map}), factors_(std::move(factors)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    part().Evaluate(z, phi, scratch);
    ScaleColumns(phi);
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    part().EvaluateBatch(z, phi, scratch);
    for (int t = 0; t < z.tiles(); ++t) {
      for (int f = 0; f < size(); ++f) phi.tile(t)[f] *= factors_[f];
    }
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    part().Differentiate(z, slopes, scratch);
    ScaleColumns(slopes);
  }

  void FoldWeights(MatrixRef weights) const override {
    ScaleRows(AsColumn(factors_), weights);
    part().FoldWeights(weights);
  }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch& scratch) const override {
    part().Accumulate(z, weights, outputs, out, scratch);
  }

  double MissedVariance(ConstVectorRef z, Scratch& scratch) const override {
    return part().MissedVariance(z, scratch) * Dot(factors_, factors_) / size();
  }

  void Bounds(VectorRef largest) const override {
    part().Bounds(largest);
    for (int f = 0; f < size(); ++f) largest[f] *= std::abs(factors_[f]);
  }

  Record Save() const override {
    Record record = Composite::Save();
    record.Set("factors", factors_);
    return record;
  }

 private:
  void ScaleColumns(MatrixRef m) const {
    for (int i = 0; i < m.rows; ++i) {
      for (int f = 0; f < size(); ++f) m(i, f) *= factors_[f];
    }
  }

  Vector factors_;
};

class Products final : public Composite {
 public:
  using Composite::Composite;

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef a = Values(0, z, frame, scratch), b = Values(1, z, frame, scratch);
    Fill(phi, 0);
    for (int i = 0; i < z.rows; ++i) AddOuter(a[i], b[i], phi[i]);
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef a = Values(0, AsRow(z), frame, scratch),
                    b = Values(1, AsRow(z), frame, scratch);
    const MatrixRef da = frame.TakeMatrix(inputs(), a.cols),
                    db = frame.TakeMatrix(inputs(), b.cols);
    part(0).Differentiate(z, da, scratch);
    part(1).Differentiate(z, db, scratch);
    Fill(slopes, 0);
    for (int j = 0; j < inputs(); ++j) {
      AddOuter(da[j], b[0], slopes[j]);
      AddOuter(a[0], db[j], slopes[j]);
    }
  }

  // To the first map, the weights are those of (size of b) × outputs outputs.
  void FoldWeights(MatrixRef weights) const override {
    part(0).FoldWeights({weights.data, part(0).size(), part(1).size() * weights.cols});
  }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch& scratch) const override {
    const int width = part(1).size();
    Scratch::Frame frame(scratch);
    const Batch sums = frame.TakeBatch(width * outputs, z.samples);
    const Batch b = frame.TakeBatch(width, z.samples);
    Fill(sums, width * outputs, 0);
    part(0).Accumulate(z, weights, width * outputs, sums, scratch);
    part(1).EvaluateBatch(z, b, scratch);
    for (int t = 0; t < z.tiles(); ++t) {
      for (int j = 0; j < width; ++j) {
        for (int i = 0; i < outputs; ++i) {
          out.tile(t)[i] += sums.tile(t)[j * outputs + i] * b.tile(t)[j];
        }
      }
    }
  }

 private:
  MatrixRef Values(int index, ConstMatrixRef z, Scratch::Frame& frame, Scratch& scratch) const {
    const MatrixRef values = frame.TakeMatrix(z.rows, part(index).size());
    part(index).Evaluate(z, values, scratch);
    return values;
  }

  static void AddOuter(ConstVectorRef a, ConstVectorRef b, VectorRef sum) {
    for (size_t i = 0; i < a.size(); ++i) {
      for (size_t j = 0; j < b.size(); ++j) sum[i * b.size() + j] += a[i] * b[j];
    }
  }
};

int SharedInputs(const std::vector<FeaturePtr>& maps) {
  Require(!maps.empty(), "there are no feature maps to compose");
  const int inputs = RequireMap(maps[0]).inputs();
  for (const FeaturePtr& map : maps) {
    Require(RequireMap(map).inputs() == inputs, "cannot compose feature maps of {} and {} inputs",
            inputs, map->inputs());
  }
  return inputs;
}

FeaturePtr OnRange(const FeaturePtr& map, int inputs, int first) {
  std::vector<InputColumn> columns(map->inputs());
  for (int j = 0; j < map->inputs(); ++j) columns[j].source = first + j;
  return OnColumns(map, inputs, columns);
}

}  // namespace

FeaturePtr Concatenate(const std::vector<FeaturePtr>& maps) {
  const int inputs = SharedInputs(maps);
  int size = 0;
  for (const FeaturePtr& map : maps) size += map->size();
  return std::make_shared<Concatenation>("concatenation", inputs, size, maps);
}

FeaturePtr Scale(const FeaturePtr& map, const Vector& factors) {
  RequireFinite("factors", factors, RequireMap(map).size());
  return std::make_shared<Scaled>(map, factors);
}

FeaturePtr Scale(const FeaturePtr& map, double factor) {
  return Scale(map, Vector(RequireMap(map).size(), factor));
}

FeaturePtr Product(const FeaturePtr& a, const FeaturePtr& b) {
  const int inputs = SharedInputs({a, b});
  return std::make_shared<Products>("product", inputs, a->size() * b->size(), std::vector{a, b});
}

FeaturePtr ControlAffine(const FeaturePtr& of_state, int controls) {
  const int states = RequireMap(of_state).inputs();
  return Product(OnRange(of_state, states + controls, 0),
                 OnRange(LinearFeatures(controls), states + controls, states));
}

}  // namespace knr
