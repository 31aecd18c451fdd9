#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

class OneHot final : public FeatureMap {
 public:
  OneHot(Vector lower, Vector upper, std::vector<int> cells, int size)
      : FeatureMap(static_cast<int>(cells.size()), size),
        lower_(std::move(lower)),
        upper_(std::move(upper)),
        cells_(std::move(cells)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    for (int i = 0; i < z.rows; ++i) {
      const double cell = Cell(z[i].data());
      Fill(phi[i], std::isnan(cell) ? cell : 0);
      if (!std::isnan(cell)) phi(i, static_cast<int>(cell)) = 1;
    }
  }

  void Differentiate(ConstVectorRef, MatrixRef slopes, Scratch&) const override { Fill(slopes, 0); }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch&) const override {
    for (int t = 0; t < z.tiles(); ++t) {
      const Tile cells = Cell(z.tile(t));
      for (int k = 0; k < kTileSize; ++k) {
        const bool lost = std::isnan(cells[k]);
        const float* row = weights + (lost ? 0 : static_cast<std::ptrdiff_t>(cells[k]) * outputs);
        for (int i = 0; i < outputs; ++i) out.tile(t)[i][k] += lost ? cells[k] : row[i];
      }
    }
  }

  bool differentiable() const override { return false; }
  std::string name() const override { return "one-hot"; }

  Record Save() const override {
    Record record = Describe();
    record.Set("lower", lower_);
    record.Set("upper", upper_);
    record.Set("cells", cells_);
    return record;
  }

 private:
  template <typename T>
  T Cell(const T* z) const {
    T cell(0.0);
    for (int j = 0; j < inputs(); ++j) {
      const T position = (z[j] - lower_[j]) * (cells_[j] / (upper_[j] - lower_[j]));
      cell = cell * cells_[j] + Floor(Clamp(position, 0, cells_[j] - 1));
    }
    return cell;
  }

  Vector lower_, upper_;
  std::vector<int> cells_;
};

}  // namespace

FeaturePtr OneHotFeatures(const Vector& lower, const Vector& upper, const std::vector<int>& cells) {
  const int inputs = static_cast<int>(cells.size());
  RequireFinite("lower", lower, inputs);
  RequireFinite("upper", upper, inputs);
  int size = 1;
  for (int j = 0; j < inputs; ++j) {
    Require(lower[j] < upper[j], "lower[{0}] is {1}, not below upper[{0}]", j, lower[j]);
    Require(cells[j] >= 1 && cells[j] <= kMaxFeatures / size,
            "cells[{}] is {}; it must be positive, with at most {} cells in all", j, cells[j],
            kMaxFeatures);
    size *= cells[j];
  }
  return std::make_shared<OneHot>(lower, upper, cells, size);
}

}  // namespace knr
