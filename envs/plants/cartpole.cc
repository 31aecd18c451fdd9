// A point-mass pole on a cart, under an LQR that was designed for lighter and shorter ones.
#include "core/differences.h"
#include "core/linalg.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "knr/envs/plant.h"
#include "knr/envs/runge_kutta.h"
#include "knr/features/maps.h"
#include "knr/planners/lqr.h"

namespace knr {
namespace {

using State = std::array<double, 4>;  // x, ẋ, the angle from upright, and its rate

struct Physics {
  double mass, length;  // the cart and the pole weigh the same

  State Step(const State& e, double u) const {
    return RungeKutta(e, 0.01, [&](const State& at) {
      constexpr double kGravity = 9.81;
      const double s = -std::sin(at[2]), c = -std::cos(at[2]);
      const double whirl = length * Square(at[3]), inertia = mass * (1 + s * s);
      return State{at[1], (u + mass * s * (whirl + kGravity * c)) / inertia, at[3],
                   (-u * c - mass * whirl * c * s - 2 * mass * kGravity * s) / (length * inertia)};
    });
  }
};

// What a controller is designed on: the physics, linearised at upright, and their LQR.
struct Design {
  explicit Design(const Physics& physics) {
    Scratch scratch;
    CentralDifferences(
        [&](ConstVectorRef z, VectorRef next) {
          Copy(physics.Step({z[0], z[1], z[2], z[3]}, z[4]), next);
        },
        Vector(5), 4, kDifferenceStep, scratch,
        [&](int i, int j, double slope) { (j < 4 ? a(i, j) : b(i, 0)) = slope; });
    lqr = SolveLqr(a, b, Matrix::Identity(4), Matrix{{0.5}});
  }

  Matrix a = Matrix(4, 4), b = Matrix(4, 1);
  Lqr lqr;
};

constexpr Physics kTrue = {1, 1}, kNominal = {0.45, 0.8};

class CartPoles final : public PlantFamily {
 public:
  Description Describe() const override {
    return {.runs = 500,
            .steps = 10'000,
            .states = {"position", "velocity", "angle", "angular velocity"},
            .comparator =
                "No true weights exist here, so the comparator is the LQR of the true "
                "model, and prediction regret is the summed error of the prediction."};
  }

  void List(Fields& fields) override {
    fields.Add("start", start_, 0, 100, "Each state starts uniform within this.");
    fields.Add("features", features_, -1, kMaxFeatures,
               "How many Fourier features; 0 for linear ones. -1 means 400 for velocity-gradient, "
               "else 0.");
  }

  void Prepare(Law law, std::uint64_t) override {
    if (features_ < 0) features_ = law == Law::kVelocityGradient ? 400 : 0;
    learns_gain_ = law != Law::kVelocityGradient;
  }

  std::unique_ptr<Plant> Make(std::uint64_t seed) const override {
    return std::make_unique<Run>(*this, seed);
  }

 private:
  class Run final : public Plant {
   public:
    Run(const CartPoles& family, std::uint64_t seed) : family_(family), seed_(seed) {
      Random random(seed, "start");
      for (double& entry : e_) entry = random.Uniform(-family.start_, family.start_);
    }

    AdaptiveProblem Problem() const override {
      const int count = family_.features_;
      return {count > 0 ? FourierFeatures(Kernel::kGaussian, Vector(4, 1), count, seed_)
                        : LinearFeatures(4),
              Space::Unbounded(1), family_.nominal_.b, false, family_.learns_gain_};
    }

    Losses Step(AdaptiveController* controller) override {
      const State before = e_;
      if (!controller) {
        e_ = kTrue.Step(before, -Dot(family_.best_.lqr.gain[0], before));
        return {Dot(before, before)};
      }
      const auto& [a, b, lqr] = family_.nominal_;
      const double nominal = -Dot(lqr.gain[0], before);
      const double u = controller->Act(before, {&nominal, 1})[0];
      e_ = kTrue.Step(before, u);
      State predicted, gradient;
      Losses losses{Dot(before, before)};
      for (int i = 0; i < 4; ++i) {
        predicted[i] = Dot(a[i], before) + b(i, 0) * u;
        gradient[i] = Dot(lqr.cost_to_go[i], e_);
        losses.prediction +=
            Square(e_[i] - predicted[i] + b(i, 0) * controller->correction()[0]) / 2;
      }
      if (Dot(e_, e_) < 1e30) controller->Observe({e_, predicted, {}, gradient});
      return losses;
    }

    ConstVectorRef state() const override { return e_; }

   private:
    const CartPoles& family_;
    std::uint64_t seed_;
    State e_;
  };

  double start_ = 0.5;
  int features_ = -1;
  bool learns_gain_ = false;
  Design nominal_{kNominal}, best_{kTrue};
};

}  // namespace

std::unique_ptr<PlantFamily> MakeCartPoles() { return std::make_unique<CartPoles>(); }

}  // namespace knr
