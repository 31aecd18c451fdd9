// A noisy orbit of the unit circle, under a disturbance that depends on the state and the time.
#include "core/linalg.h"
#include "knr/core/random.h"
#include "knr/envs/plant.h"

namespace knr {
namespace {

constexpr int kWeights = 10;
constexpr double kStep = 0.05;

// Row i of Y is sin(ωᵢⱼzᵢ).
class Sines final : public FeatureMap {
 public:
  explicit Sines(Matrix frequencies)
      : FeatureMap(2, 2 * kWeights), omega_(std::move(frequencies)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    for (int row = 0; row < z.rows; ++row) {
      for (int f = 0; f < size(); ++f)
        phi(row, f) = std::sin(omega_.values()[f] * z(row, f / kWeights));
    }
  }

 private:
  Matrix omega_;
};

class Orbit final : public Plant {
 public:
  explicit Orbit(std::uint64_t seed)
      : random_(seed),
        features_(std::make_shared<Sines>(random_.Normal(2, kWeights))),
        alpha_(random_.Normal(1, kWeights)) {}

  AdaptiveProblem Problem() const override {
    return {features_, Space::Unbounded(2), Matrix::Identity(2, kStep), true};
  }

  Losses Step(AdaptiveController* controller) override {
    const auto [x, y] = z_;
    const double r = std::sqrt(x * x + y * y), phase = std::sin(kStep * steps_++);
    std::array predicted = {x + kStep * (x / r - x - y), y + kStep * (x + y / r - y)};
    for (int i = 0; i < 2; ++i) z_[i] = predicted[i] + 0.1 * std::sqrt(kStep) * random_.Normal();
    Losses losses{Square(r - 1)};
    if (!controller) return losses;
    const ConstVectorRef u = controller->Act(std::array{x + phase, y + phase});
    for (int i = 0; i < 2; ++i) {
      const double error = kStep * (u[i] - Dot(controller->features()[i], alpha_[0]));
      z_[i] += error;
      predicted[i] += kStep * u[i];
      losses.prediction += Square(error) / 2;
    }
    const double slope = 1 - 1 / std::sqrt(Dot(z_, z_));  // of V = ½(r − 1)², over z
    controller->Observe({z_, predicted, {}, std::array{slope * z_[0], slope * z_[1]}});
    return losses;
  }

  ConstVectorRef state() const override { return z_; }

 private:
  Random random_;
  FeaturePtr features_;
  Matrix alpha_;
  std::array<double, 2> z_ = {2, 0};
  int steps_ = 0;
};

class LimitCycles final : public PlantFamily {
 public:
  Description Describe() const override {
    return {.runs = 100,
            .steps = 100'000,
            .radius = 10,
            .states = {"x", "y"},
            .comparator = "The comparator knows the true weights, and meets the same noise."};
  }

  std::unique_ptr<Plant> Make(std::uint64_t seed) const override {
    return std::make_unique<Orbit>(seed);
  }
};

}  // namespace

std::unique_ptr<PlantFamily> MakeLimitCycles() { return std::make_unique<LimitCycles>(); }

}  // namespace knr
