#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "loaders.h"

namespace knr {
namespace {

class Fourier final : public FeatureMap {
 public:
  // `turns` is inputs × ⌊size/2⌋: the frequencies over 2π.
  Fourier(Matrix turns, int size)
      : FeatureMap(turns.rows(), size),
        turns_(std::move(turns)),
        amplitude_(std::sqrt(2.0 / size)) {
    const Matrix by_projection = Transposed(turns_);
    single_.assign(by_projection.values().begin(), by_projection.values().end());
    // The constant of an odd size is the cosine of a zero frequency.
    single_.resize(static_cast<size_t>((size + 1) / 2) * inputs());
  }

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    constexpr int kRowsAtOnce = 48;
    Scratch::Frame frame(scratch);
    const MatrixRef all_angles = frame.TakeMatrix(std::min(kRowsAtOnce, z.rows), pairs());
    for (int first = 0; first < z.rows; first += kRowsAtOnce) {
      const MatrixRef angles = all_angles.Rows(0, std::min(kRowsAtOnce, z.rows - first));
      Fill(angles, 0);
      AddProduct(1, z.Rows(first, angles.rows), turns_, angles);
      for (int i = 0; i < angles.rows; ++i) {
        ActiveKernels().cos_sin_pairs(angles[i].data(), pairs(), amplitude_, phi[first + i].data());
        if (size() % 2 == 1) phi(first + i, size() - 1) = Amplitude(size() - 1);
      }
    }
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch&) const override {
    for (int t = 0; t < z.tiles(); ++t) {
      ActiveKernels().fourier(On(z.tile(t)), phi.tile(t));
      for (int f = 0; f < size(); ++f) phi.tile(t)[f] *= KernelFactor(f);
    }
  }

  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef phi = frame.TakeMatrix(1, size());
    Evaluate(AsRow(z), phi, scratch);
    for (int j = 0; j < inputs(); ++j) {
      slopes(j, size() - 1) = 0;
      for (int p = 0; p < pairs(); ++p) {
        const double frequency = 2 * kPi * turns_(j, p);
        slopes(j, 2 * p) = -frequency * phi(0, 2 * p + 1);
        slopes(j, 2 * p + 1) = frequency * phi(0, 2 * p);
      }
    }
  }

  void FoldWeights(MatrixRef weights) const override {
    for (int f = 0; f < size(); ++f) {
      for (double& weight : weights[f]) weight *= KernelFactor(f);
    }
  }

  void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                  Scratch&) const override {
    for (int t = 0; t < z.tiles(); ++t) {
      ActiveKernels().accumulate_fourier(On(z.tile(t)), weights, outputs, out.tile(t));
    }
  }

  void Bounds(VectorRef largest) const override { Fill(largest, amplitude_); }

  std::string name() const override { return "fourier"; }

  Record Save() const override {
    Record record = Describe();
    record.Set("turns", turns_);
    return record;
  }

 private:
  int pairs() const { return turns_.cols(); }
  double Amplitude(int f) const { return f < 2 * pairs() ? amplitude_ : std::sqrt(1.0 / size()); }
  double KernelFactor(int f) const {
    return Amplitude(f) * (f % 2 == 0 ? FourierTile::kCosineFactor : FourierTile::kSineFactor);
  }
  FourierTile On(const Tile* z) const { return {z, inputs(), single_.data(), size()}; }

  Matrix turns_;
  double amplitude_;
  std::vector<float> single_;
};

}  // namespace

void RequireLengthscales(const Vector& lengthscales, int inputs) {
  RequireFinite("lengthscales", lengthscales, inputs);
  for (int j = 0; j < inputs; ++j) {
    Require(lengthscales[j] > 0, "lengthscales[{}] is {}; it must be positive", j, lengthscales[j]);
  }
}

FeaturePtr FourierFeatures(Kernel kernel, const Vector& lengthscales, int features,
                           std::uint64_t seed) {
  Require(features >= 1 && features <= kMaxFeatures, "features is {}; it must be from 1 to {}",
          features, kMaxFeatures);
  const int inputs = static_cast<int>(lengthscales.size());
  return FourierFeatures(DrawFrequencies(kernel, features / 2, inputs, seed), lengthscales,
                         features);
}

FeaturePtr FourierFeatures(Matrix frequencies, const Vector& lengthscales, int features) {
  RequireLengthscales(lengthscales, frequencies.cols());
  Require(frequencies.rows() == features / 2, "{} features need {} frequencies, not {}", features,
          features / 2, frequencies.rows());
  for (int p = 0; p < frequencies.rows(); ++p) {
    for (int j = 0; j < frequencies.cols(); ++j) frequencies(p, j) /= 2 * kPi * lengthscales[j];
  }
  return std::make_shared<Fourier>(Transposed(frequencies), features);
}

FeaturePtr LoadFourier(const Record& record) {
  const int size = record.GetInt("size");
  return std::make_shared<Fourier>(record.GetMatrix("turns", -1, size / 2), size);
}

}  // namespace knr
