#include <algorithm>

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "loaders.h"

namespace knr {
namespace {

// The landmarks that a pivoted Cholesky factorisation keeps, and R with RᵀR = their kernel matrix.
struct Factorization {
  Matrix landmarks;
  Matrix upper;
};

Factorization Factorize(const KernelFunction& kernel, const Matrix& candidates, double tolerance) {
  const int count = candidates.rows();
  Require(count >= 1 && count <= kMaxFeatures, "there are {} landmarks; there must be 1 to {}",
          count, kMaxFeatures);
  Require(AllFinite(candidates.values()), "a landmark is not finite");
  Vector left(count);  // the variance that the chosen landmarks do not explain
  for (int i = 0; i < count; ++i) left[i] = kernel(candidates[i], candidates[i]);
  const double largest = *std::max_element(left.begin(), left.end());
  Require(AllFinite(left) && largest > 0, "the kernel must be finite and positive at a landmark");

  std::vector<int> chosen;
  Matrix rows(0, count);
  Vector row(count);
  while (true) {
    const int pivot = static_cast<int>(std::max_element(left.begin(), left.end()) - left.begin());
    if (!(left[pivot] > tolerance * largest)) break;
    for (int i = 0; i < count; ++i) row[i] = kernel(candidates[pivot], candidates[i]);
    if (rows.rows() > 0) AddTransposedProduct(-1, rows.Cols(pivot, 1), rows, AsMutableRow(row));
    const double root = std::sqrt(left[pivot]);
    for (int i = 0; i < count; ++i) left[i] -= Square(row[i] /= root);
    left[pivot] = 0;
    rows.AppendRow(row);
    chosen.push_back(pivot);
  }
  Factorization result{SelectRows(candidates, chosen), Matrix(rows.rows(), rows.rows())};
  for (int i = 0; i < rows.rows(); ++i) {
    for (int j = i; j < rows.rows(); ++j) result.upper(i, j) = rows(i, chosen[j]);
  }
  return result;
}

// φ(z) = k(z, landmarks)·R⁻¹
class Nystrom : public FeatureMap {
 public:
  Nystrom(KernelFunction kernel, Factorization factors, std::string name)
      : FeatureMap(factors.landmarks.cols(), factors.landmarks.rows()),
        kernel_(std::move(kernel)),
        factors_(std::move(factors)),
        name_(std::move(name)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const final {
    for (int i = 0; i < z.rows; ++i) KernelRow(z[i], phi[i], scratch);
    SolveUpper(factors_.upper, phi);
  }

  double MissedVariance(ConstVectorRef z, Scratch& scratch) const final {
    Scratch::Frame frame(scratch);
    const MatrixRef phi = frame.TakeMatrix(1, size());
    Evaluate(AsRow(z), phi, scratch);
    return std::max(0.0, kernel_(z, z) - Dot(phi[0], phi[0]));
  }

  std::string name() const final { return name_; }

 protected:
  const Factorization& factors() const { return factors_; }
  virtual void KernelRow(ConstVectorRef z, VectorRef row, Scratch& /*scratch*/) const {
    for (int f = 0; f < size(); ++f) row[f] = kernel_(z, factors_.landmarks[f]);
  }

 private:
  KernelFunction kernel_;
  Factorization factors_;
  std::string name_;
};

// k is Factor(s)·exp(−s), with s from r².
template <typename T>
T Exponent(Kernel kernel, const T& squared) {
  if (kernel == Kernel::kGaussian) return 0.5 * squared;
  return sqrt((kernel == Kernel::kMatern52   ? 5.0
               : kernel == Kernel::kMatern32 ? 3.0
                                             : 1.0) *
              squared);
}

bool HasFactor(Kernel kernel) { return kernel == Kernel::kMatern32 || kernel == Kernel::kMatern52; }

template <typename T>
T Factor(Kernel kernel, const T& s) {
  return 1.0 + s + (kernel == Kernel::kMatern52 ? 1.0 / 3 : 0.0) * s * s;
}

template <typename T>
T Profile(Kernel kernel, const T& squared) {
  const T s = Exponent(kernel, squared);
  return HasFactor(kernel) ? Factor(kernel, s) * exp(-s) : exp(-s);
}

KernelFunction Stationary(Kernel kernel, const Vector& lengthscales) {
  return [kernel, lengthscales](ConstVectorRef a, ConstVectorRef b) {
    double squared = 0;
    for (size_t j = 0; j < a.size(); ++j) squared += Square((a[j] - b[j]) / lengthscales[j]);
    return Profile(kernel, squared);
  };
}

// A built-in kernel, which can be saved and runs on tiles. Rollouts multiply k(z, landmarks) by
// R⁻¹Wᵀ, so that a sample costs O(D), not O(D²).
class StationaryNystrom final : public Nystrom {
 public:
  StationaryNystrom(Kernel kernel, const Vector& lengthscales, Factorization factors)
      : Nystrom(Stationary(kernel, lengthscales), std::move(factors), "nystrom"),
        kind_(kernel),
        lengthscales_(lengthscales),
        by_input_(Transposed(this->factors().landmarks)) {
    for (int f = 0; f < size(); ++f) {
      for (int j = 0; j < inputs(); ++j) {
        scaled_.push_back(static_cast<float>(this->factors().landmarks(f, j) / lengthscales[j]));
      }
    }
  }

  void FoldWeights(MatrixRef weights) const override {
    Matrix rows = Transposed(weights);
    SolveUpperTransposed(factors().upper, rows);
    Copy(Transposed(rows), weights);
  }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const std::span<Tile> point = frame.Take<Tile>(inputs());
    const std::span<Tile> columns = frame.Take<Tile>(size());
    for (int t = 0; t < z.tiles(); ++t) {
      for (int j = 0; j < inputs(); ++j) point[j] = z.tile(t)[j] * (1 / lengthscales_[j]);
      ActiveKernels().squared_distances(point.data(), inputs(), scaled_.data(), size(),
                                        columns.data());
      internal::EachTile(size(), [&](int f) { columns[f] = Profile(kind_, columns[f]); });
      ActiveKernels().accumulate(columns.data(), size(), weights, outputs, out.tile(t));
    }
  }

  Record Save() const override {
    Record record = Describe();
    record.Set("kernel", static_cast<int>(kind_));
    record.Set("lengthscales", lengthscales_);
    record.Set("landmarks", factors().landmarks);
    record.Set("factor", factors().upper);
    return record;
  }

 private:
  void KernelRow(ConstVectorRef z, VectorRef row, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const VectorRef s = frame.Take<double>(size());
    Fill(s, 0);
    for (int j = 0; j < inputs(); ++j) {
      const double at = z[j], factor = 1 / lengthscales_[j];
      const ConstVectorRef landmarks = by_input_[j];
      for (size_t f = 0; f < s.size(); ++f) s[f] += Square((at - landmarks[f]) * factor);
    }
    for (size_t f = 0; f < s.size(); ++f) row[f] = s[f] = Exponent(kind_, s[f]);
    ActiveKernels().decays(row);
    for (size_t f = 0; HasFactor(kind_) && f < s.size(); ++f)
      row[f] *= Factor(kind_, std::min(s[f], 300.0));
  }

  Kernel kind_;
  Vector lengthscales_;
  Matrix by_input_;
  std::vector<float> scaled_;  // the landmarks, in lengthscales
};

}  // namespace

FeaturePtr NystromFeatures(Kernel kernel, const Vector& lengthscales, const Matrix& landmarks,
                           double tolerance) {
  RequireLengthscales(lengthscales, landmarks.cols());
  return std::make_shared<StationaryNystrom>(
      kernel, lengthscales, Factorize(Stationary(kernel, lengthscales), landmarks, tolerance));
}

FeaturePtr NystromFeatures(KernelFunction kernel, const Matrix& landmarks, std::string name,
                           double tolerance) {
  Require(kernel != nullptr, "kernel is empty");
  Factorization factors = Factorize(kernel, landmarks, tolerance);
  return std::make_shared<Nystrom>(std::move(kernel), std::move(factors), std::move(name));
}

FeaturePtr LoadNystrom(const Record& record) {
  const int size = record.GetInt("size"), inputs = record.GetInt("inputs");
  return std::make_shared<StationaryNystrom>(
      static_cast<Kernel>(record.GetInt("kernel")), record.GetVector("lengthscales", inputs),
      Factorization{record.GetMatrix("landmarks", size, inputs),
                    record.GetMatrix("factor", size, size)});
}

}  // namespace knr
