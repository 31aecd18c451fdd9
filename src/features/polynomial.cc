#include "polynomial.h"

#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

class Polynomial final : public FeatureMap {
 public:
  Polynomial(std::string name, int inputs, int degree, std::vector<Monomial> monomials)
      : FeatureMap(inputs, static_cast<int>(monomials.size())),
        name_(std::move(name)),
        degree_(degree),
        monomials_(std::move(monomials)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    for (int i = 0; i < z.rows; ++i) Expand(z[i].data(), phi[i].data());
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch&) const override {
    internal::EachTile(z.tiles(), [&](int t) { Expand(z.tile(t), phi.tile(t)); });
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const VectorRef phi = frame.Take<double>(size());
    Expand(z.data(), phi.data());
    for (int j = 0; j < inputs(); ++j) {
      slopes(j, 0) = 0;
      for (int f = 1; f < size(); ++f) {
        const auto [parent, input] = monomials_[f];
        slopes(j, f) = slopes(j, parent) * z[input] + (input == j ? phi[parent] : 0);
      }
    }
  }

  std::string name() const override { return name_; }

  Record Save() const override {
    Record record = Describe();
    record.Set("degree", degree_);
    return record;
  }

 private:
  template <typename T>
  void Expand(const T* z, T* phi) const {
    phi[0] = T(1.0);
    for (int f = 1; f < size(); ++f) phi[f] = phi[monomials_[f].parent] * z[monomials_[f].input];
  }

  std::string name_;
  int degree_;
  std::vector<Monomial> monomials_;
};

}  // namespace

std::vector<Monomial> ListMonomials(int inputs, int degree) {
  Require(degree >= 0, "degree is {}; it must not be negative", degree);
  std::vector<Monomial> monomials = {{0, 0}};
  for (int power = 0, first = 0; power < degree && inputs > 0; ++power) {
    const int end = static_cast<int>(monomials.size());
    for (int parent = first; parent < end; ++parent) {
      for (int j = monomials[parent].input; j < inputs; ++j) {
        Require(std::ssize(monomials) < kMaxFeatures,
                "degree {} in {} inputs makes more than {} features", degree, inputs, kMaxFeatures);
        monomials.push_back({parent, j});
      }
    }
    first = end;
  }
  return monomials;
}

std::vector<Monomial> ListSquares(int inputs) {
  std::vector<Monomial> monomials = ListMonomials(inputs, 1);
  for (int j = 0; j < inputs; ++j) monomials.push_back({1 + j, j});
  return monomials;
}

FeaturePtr PolynomialFeatures(int inputs, int degree) {
  return std::make_shared<Polynomial>("polynomial", inputs, degree, ListMonomials(inputs, degree));
}

FeaturePtr SquareFeatures(int inputs) {
  return std::make_shared<Polynomial>("squares", inputs, 2, ListSquares(inputs));
}

FeaturePtr BowlFeatures(int inputs) {
  constexpr int kMostForProducts = 12;
  return inputs <= kMostForProducts ? PolynomialFeatures(inputs, 2) : SquareFeatures(inputs);
}

FeaturePtr LinearFeatures(int inputs) { return PolynomialFeatures(inputs, 1); }

}  // namespace knr
