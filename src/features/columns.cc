#include "composite.h"
#include "core/kernels.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

using Function = InputColumn::Function;

template <typename T>
T Apply(const InputColumn& column, const T& value) {
  if (column.function == Function::kIdentity) return value;
  if (column.function == Function::kCosine) return cos(value);
  if (column.function == Function::kSine) return sin(value);
  return Select(Abs(value - column.level) <= 1e-6 * std::abs(column.level), 1.0, 0.0);
}

void Transform(const std::vector<InputColumn>& columns, ConstMatrixRef z, MatrixRef result) {
  for (int i = 0; i < z.rows; ++i) {
    for (int j = 0; j < result.cols; ++j) {
      const InputColumn& c = columns[j];
      result(i, j) = Clamp((Apply(c, z(i, c.source)) - c.centre) * c.scale, -c.limit, c.limit);
    }
  }
}

class Columns final : public Composite {
 public:
  Columns(const FeaturePtr& map, int inputs, std::vector<InputColumn> columns)
      : Composite("columns", inputs, map->size(), {map}), columns_(std::move(columns)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    part().Evaluate(Inner(z, frame), phi, scratch);
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    part().EvaluateBatch(Inner(z, frame), phi, scratch);
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const ConstVectorRef inner = Inner(AsRow(z), frame)[0];
    const MatrixRef inner_slopes = frame.TakeMatrix(part().inputs(), size());
    part().Differentiate(inner, inner_slopes, scratch);
    Fill(slopes, 0);
    for (int j = 0; j < part().inputs(); ++j) {
      const InputColumn& c = columns_[j];
      double slope =
          std::abs(inner[j]) < c.limit && c.function != Function::kIndicator ? c.scale : 0;
      if (c.function == Function::kCosine) slope *= -std::sin(z[c.source]);
      if (c.function == Function::kSine) slope *= std::cos(z[c.source]);
      for (int f = 0; f < size(); ++f) slopes(c.source, f) += slope * inner_slopes(j, f);
    }
  }

  void FoldWeights(MatrixRef weights) const override { part().FoldWeights(weights); }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    part().Accumulate(Inner(z, frame), weights, outputs, out, scratch);
  }

  void Bounds(VectorRef largest) const override { part().Bounds(largest); }

  double MissedVariance(ConstVectorRef z, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    return part().MissedVariance(Inner(AsRow(z), frame)[0], scratch);
  }

  Record Save() const override {
    Record record = Composite::Save();
    record.Set("columns", SaveColumns(columns_));
    return record;
  }

 private:
  MatrixRef Inner(ConstMatrixRef z, Scratch::Frame& frame) const {
    const MatrixRef inner = frame.TakeMatrix(z.rows, part().inputs());
    Transform(columns_, z, inner);
    return inner;
  }

  Batch Inner(ConstBatch z, Scratch::Frame& frame) const {
    const Batch inner = frame.TakeBatch(part().inputs(), z.samples);
    for (int t = 0; t < z.tiles(); ++t) {
      for (int j = 0; j < part().inputs(); ++j) {
        const InputColumn& c = columns_[j];
        const Tile& source = z.tile(t)[c.source];
        Tile& result = inner.tile(t)[j];
        if (c.function != Function::kIdentity) result = Apply(c, source);
        ActiveKernels().scale_and_clamp(c.function == Function::kIdentity ? source : result,
                                        static_cast<float>(c.centre), static_cast<float>(c.scale),
                                        static_cast<float>(-c.limit), static_cast<float>(c.limit),
                                        result);
      }
    }
    return inner;
  }

  std::vector<InputColumn> columns_;
};

}  // namespace

FeaturePtr OnColumns(const FeaturePtr& map, int inputs, std::vector<InputColumn> columns) {
  Require(std::ssize(columns) == RequireMap(map).inputs(), "{} columns for a map of {} inputs",
          columns.size(), map->inputs());
  for (const InputColumn& c : columns) {
    Require(c.source >= 0 && c.source < inputs, "a column's source is {}, of {} inputs", c.source,
            inputs);
    Require(std::isfinite(c.centre) && std::isfinite(c.scale) && c.limit > 0,
            "a column has centre {}, scale {} and limit {}", c.centre, c.scale, c.limit);
  }
  return std::make_shared<Columns>(map, inputs, std::move(columns));
}

Matrix TransformColumns(const std::vector<InputColumn>& columns, ConstMatrixRef z) {
  Matrix result(z.rows, static_cast<int>(columns.size()));
  Transform(columns, z, result);
  return result;
}

Matrix SaveColumns(const std::vector<InputColumn>& columns) {
  Matrix table;
  for (const InputColumn& c : columns) {
    table.AppendRow(Vector{static_cast<double>(c.source), static_cast<double>(c.function), c.centre,
                           c.scale, c.limit, c.level});
  }
  return table;
}

std::vector<InputColumn> LoadColumns(const Matrix& table) {
  Require(table.cols() == 6, "a saved table of columns is {} wide, not 6", table.cols());
  std::vector<InputColumn> columns;
  for (int j = 0; j < table.rows(); ++j) {
    Require(table(j, 0) >= 0 && table(j, 0) < 1e6 && table(j, 1) >= 0 && table(j, 1) <= 3,
            "saved column {} has no valid source", j);
    columns.push_back({static_cast<int>(table(j, 0)), static_cast<Function>(table(j, 1)),
                       table(j, 2), table(j, 3), table(j, 4), table(j, 5)});
  }
  return columns;
}

}  // namespace knr
