// The knr command, with a task, a feature map, a prior, a planner and a controller of your own.
// They get runs, sweeps and reports like the built-in ones:
//
//   custom_main run duffing --set model.map=cubic --planner coordinate-search
//   custom_main run duffing --set model.prior=known-noise --label "cubic, fixed"
//   custom_main run duffing --agent spring --set agent.gain=2
//   custom_main sweep examples/custom_sweep.toml
#include "coordinate_search.h"
#include "knr/knr.h"

namespace {

struct DuffingOptions {
  double stiffness = 1;

  void List(knr::Fields& fields) {
    fields.Add("stiffness", stiffness, 0, 10, "Of the cubic term.");
  }
};

// Move a ball from one well of a double-well potential to the other.
knr::Task Duffing(const DuffingOptions& options, std::uint64_t /*seed*/) {
  const auto step = [k = options.stiffness](const auto* x, const auto* u, auto* next) {
    next[1] = x[1] + 0.1 * (x[0] - k * x[0] * x[0] * x[0] - 0.2 * x[1] + u[0]);
    next[0] = x[0] + 0.1 * next[1];
  };
  return {.problem = {.observations = knr::Space::Unbounded(2),
                      .controls = {.lower = {-1}, .upper = {1}},
                      .cost = knr::QuadraticCost({{1, 0.1}, {0.01}, {}, {1, 0}}),
                      .steps = 60,
                      .horizon = 25},
          .dynamics = knr::MakeDynamics<2, 1>(step),
          .start = [](knr::Random& random) { return knr::Vector{random.Uniform(-1.2, -0.8), 0}; },
          .noise = 0.005,
          .scene = {.background = {knr::Shape::Line(-1.5, 0, 1.5, 0)},
                    .draw = [](knr::ConstVectorRef x) {
                      return std::vector{knr::Shape::Disc(x[0], 0.1, 0.1)};
                    }}};
}

knr::FeaturePtr Cubic(const knr::Problem&, const knr::ModelOptions&, std::uint64_t /*seed*/) {
  const auto features = [](const auto* x, const auto* u, auto* phi) {
    phi[0] = x[0];
    phi[1] = x[0] * x[0] * x[0];
    phi[2] = x[1];
    phi[3] = u[0];
  };
  return knr::MakeFeatures<2, 1, 4>(features, "cubic");
}

// With the noise and the size of the weights known beforehand, nothing is fitted by evidence.
knr::Prior KnownNoise(const knr::Problem& problem, const knr::ModelOptions& options,
                      std::uint64_t seed) {
  return {.features = Cubic(problem, options, seed), .noise = 0.005, .weight_deviation = 0.1};
}

struct SpringOptions {
  double gain = 1;

  void List(knr::Fields& fields) { fields.Add("gain", gain, 0, 100, "Towards the goal."); }
};

// A baseline that learns nothing.
class Spring final : public knr::Controller {
 public:
  explicit Spring(double gain) : gain_(gain) {}
  knr::Vector Act(knr::ConstVectorRef x) override { return {gain_ * (1 - x[0] - x[1])}; }

 private:
  double gain_;
};

}  // namespace

int main(int argc, char** argv) {
  knr::Registry registry;
  registry.AddTask<DuffingOptions>("duffing", "Cross from one well to the other", Duffing);
  registry.AddFeatures("cubic", Cubic);
  registry.AddPlanner("coordinate-search", CoordinateSearch::Make);
  registry.AddPrior("known-noise", KnownNoise);
  registry.AddController<SpringOptions>("spring", [](const SpringOptions& options, const auto&...) {
    return std::make_unique<Spring>(options.gain);
  });
  return knr::Main(registry, argc, argv);
}
