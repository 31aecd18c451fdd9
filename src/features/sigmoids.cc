#include "sigmoids.h"

#include "core/kernels.h"
#include "core/require.h"

namespace knr {
namespace {

class Sigmoids final : public FeatureMap {
 public:
  Sigmoids(int inputs, const Matrix& table) : FeatureMap(inputs, table.rows()), table_(table) {
    for (int f = 0; f < size(); ++f) {
      const ConstVectorRef row = table[f];
      RequireFinite("a sigmoid", row, 5);
      Require(std::min(row[0], row[2]) >= 0 && std::max(row[0], row[2]) < inputs,
              "sigmoid {} has no valid inputs", f);
      units_.push_back(
          {static_cast<int>(row[0]), static_cast<int>(row[2]), row[1], row[3], row[4]});
    }
  }

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    for (int i = 0; i < z.rows; ++i) {
      for (int f = 0; f < size(); ++f) phi(i, f) = units_[f].Sum(z[i].data());
      ActiveKernels().activate(false, phi[i]);
    }
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch&) const override {
    internal::EachTile(z.tiles(), [&](int t) {
      for (int f = 0; f < size(); ++f) phi.tile(t)[f] = tanh(units_[f].Sum(z.tile(t)));
    });
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef phi = frame.TakeMatrix(1, size());
    Evaluate(AsRow(z), phi, scratch);
    Fill(slopes, 0);
    for (int f = 0; f < size(); ++f) {
      const double slope = 1 - Square(phi(0, f));
      slopes(units_[f].i, f) += units_[f].a * slope;
      slopes(units_[f].j, f) += units_[f].b * slope;
    }
  }

  std::string name() const override { return "sigmoids"; }

  Record Save() const override {
    Record record = Describe();
    record.Set("units", table_);
    return record;
  }

 private:
  struct Unit {
    int i, j;
    double a, b, c;

    template <typename T>
    T Sum(const T* z) const {
      return a * z[i] + b * z[j] + c;
    }
  };

  Matrix table_;
  std::vector<Unit> units_;
};

}  // namespace

FeaturePtr SigmoidFeatures(int inputs, const Matrix& units) {
  return std::make_shared<Sigmoids>(inputs, units);
}

}  // namespace knr
