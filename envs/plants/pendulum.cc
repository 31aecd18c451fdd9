// A damped pendulum under a sum of ten sines, which a learned Lyapunov function helps to reject.
#include "core/linalg.h"
#include "knr/certificates/certificate.h"
#include "knr/envs/closed_loops.h"
#include "knr/envs/plant.h"
#include "knr/envs/runge_kutta.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

constexpr int kSines = 10;
constexpr double kStep = 0.005;

class Disturbed final : public Plant {
 public:
  Disturbed(const Certificate& certificate, double unit, double scale, std::uint64_t seed)
      : certificate_(certificate), unit_(unit), scale_(scale) {
    Random random(seed);
    for (int j = 0; j < kSines; ++j) {
      omega_[j] = random.Uniform(0, 2 * kPi);
      a_[j] = random.Normal();
    }
    for (double& entry : x_) entry = random.Uniform(-2, 2);
  }

  AdaptiveProblem Problem() const override {
    return {IdentityFeatures(kSines), Space::Unbounded(1), Matrix{{0}, {kStep}}};
  }

  Losses Step(AdaptiveController* controller) override {
    Losses losses{Dot(x_, x_)};
    const double time = kStep * steps_++;
    // The control is held over the step, so it is for the step's middle.
    const double u = controller ? controller->Act(Sines(time + kStep / 2))[0] : 0;
    const auto advance = [&](bool disturbed) {
      return RungeKutta(std::array{x_[0], x_[1], time}, kStep,
                        [&](const std::array<double, 3>& at) {
                          const double push = u - (disturbed ? Dot(a_, Sines(at[2])) : 0);
                          return std::array{at[1], -2 * at[1] - 9.81 * std::sin(at[0]) + push, 1.0};
                        });
    };
    const auto predicted = advance(false), next = controller ? advance(true) : predicted;
    x_ = {next[0], next[1]};
    if (!controller) return losses;
    losses.prediction = Square(kStep * (u - Dot(a_, controller->features()[0]))) / 2;
    std::array<double, 2> gradient;
    certificate_.Gradient(x_, gradient, scratch_);
    for (double& slope : gradient) slope /= unit_;
    controller->Observe({x_, ConstVectorRef(predicted).first(2), {}, gradient});
    return losses;
  }

  ConstVectorRef state() const override { return x_; }

 private:
  std::array<double, kSines> Sines(double time) const {
    std::array<double, kSines> sines;
    for (int j = 0; j < kSines; ++j) sines[j] = scale_ * std::sin(omega_[j] * time);
    return sines;
  }

  const Certificate& certificate_;
  double unit_, scale_;
  std::array<double, kSines> omega_, a_;
  std::array<double, 2> x_;
  int steps_ = 0;
  Scratch scratch_;
};

class DisturbedPendulums final : public PlantFamily {
 public:
  Description Describe() const override {
    return {.runs = 50,
            .steps = 8000,
            .law = Law::kVelocityGradient,
            .step = 10,
            .states = {"angle", "angular velocity"},
            .comparator =
                "V was learned from trajectories of the undisturbed pendulum, which is also the "
                "comparator."};
  }

  void List(Fields& fields) override { fields.Add("scale", scale_, 0, 1e3, "Of the disturbance."); }

  void Prepare(Law, std::uint64_t seed) override {
    const ClosedLoop loop = DampedPendulum();
    Random random(seed, "undisturbed");
    std::vector<Path> paths(400);
    for (Path& path : paths) path = EvenPath(loop.draw(random), loop.dt);
    certificate_.emplace(Certify(paths, {.function = FunctionClass::kQuadratic, .seed = seed}));
  }

  // V is scaled so that the coefficient of the squared velocity is 1.
  std::unique_ptr<Plant> Make(std::uint64_t seed) const override {
    return std::make_unique<Disturbed>(*certificate_, certificate_->Value(Matrix{{0, 1}})[0],
                                       scale_, seed);
  }

 private:
  double scale_ = 1;
  std::optional<Certificate> certificate_;
};

}  // namespace

std::unique_ptr<PlantFamily> MakeDisturbedPendulums() {
  return std::make_unique<DisturbedPendulums>();
}

}  // namespace knr
