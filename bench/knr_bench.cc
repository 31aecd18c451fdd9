// Times the library's main paths. With no argument it runs them all at their usual sizes.
//
//   knr_bench [SIMD THREADS NAME SIZE...] [--benchmark_...]
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <string>

#include "core/linalg.h"
#include "io/log_reader.h"
#include "knr/knr.h"
#include "model/evidence.h"
#include "mujoco_bench.h"

namespace {

using Sizes = std::vector<int>;

// One whole iteration (noise, rollouts, costs, weights): states, controls, features, samples,
// horizon.
void Mppi(benchmark::State& state, const Sizes& n) {
  const knr::Task task = knr::RandomKnr({n.at(0), n.at(1), n.at(2)}, 100);
  const auto planner = knr::MakePlanner(task.problem.controls, {"mppi", n.at(4), n.at(3), 1});
  const knr::Vector x(n[0]);
  int time = 0;
  while (state.KeepRunning()) planner->Plan(*task.dynamics, *task.problem.cost, x, time++);
}

// The pendulum as a model of the user's own features would have it, or of the default ones.
knr::DynamicsPtr LearnedPendulum(bool own_features) {
  knr::Task task = knr::Pendulum();
  if (own_features) {
    task.problem.prior.features =
        knr::MakeFeatures<3, 1, 8>([](const auto* x, const auto* u, auto* phi) {
          for (int i = 0; i < 3; ++i) phi[i] = x[i];
          phi[3] = u[0];
          for (int i = 0; i < 2; ++i) {
            phi[4 + i] = x[i] * sin(0.05 * x[2]);
            phi[6 + i] = x[i] * cos(0.05 * x[2]);
          }
        });
  }
  knr::Agent agent(task.problem, {.seed = 100});
  knr::RunEpisodes(task, agent, {.episodes = 2, .seed = 100, .oracle = false});
  return agent.model().MeanDynamics();
}

// A control step on the pendulum: the planner's number, and 0 for the true dynamics, 1 for a model
// of the user's features or 2 for the default model.
void PlannerStep(benchmark::State& state, const Sizes& n) {
  const knr::Task task = knr::Pendulum();
  const knr::DynamicsPtr dynamics = n.at(1) == 0 ? task.dynamics : LearnedPendulum(n[1] == 1);
  const auto planner = knr::MakePlanner(task.problem.controls, {knr::PlannerNames().at(n[0]), 40});
  knr::Vector x;
  for (int time = 0; state.KeepRunning(); ++time) {
    if (time % 100 == 0) x = {-1, 0, 0};
    planner->Plan(*dynamics, *task.problem.cost, x, time);
    x = (*task.dynamics)(x, {planner->controls()(0, 0)});
  }
}

// The evidence and its gradient: rows, inputs, features and outputs.
void EvidenceGradient(benchmark::State& state, const Sizes& n) {
  knr::Random random(100);
  const knr::Matrix z = random.Normal(n.at(0), n.at(1)),
                    frequencies = random.Normal(n.at(2) / 2, n[1]);
  const knr::Matrix y = random.Normal(n[0], n.at(3)), weights(n[0], 1, 1);
  knr::Evidence evidence(z, z, frequencies, y, weights);
  knr::Vector logarithms(2 + n[1]), gradient = logarithms;
  while (state.KeepRunning()) evidence.Loss(logarithms, gradient);
}

// From zero controls to convergence.
void Solve(benchmark::State& state, const knr::Dynamics& dynamics, const knr::Cost& cost,
           const knr::Vector& x, int steps) {
  knr::Ddp ddp(knr::Space::Unbounded(dynamics.controls()),
               {.horizon = steps, .iterations = 200, .search = 0});
  knr::PlanSummary summary;
  while (state.KeepRunning()) {
    ddp.Reset();
    summary = ddp.Plan(dynamics, cost, x);
  }
  state.counters["cost"] = summary.cost;
  state.counters["ddp_iterations"] = summary.iterations;
}

void DdpUnicycle(benchmark::State& state, const Sizes& n) {
  const knr::Task task = knr::Unicycle();
  Solve(state, *task.dynamics, *task.problem.cost, {-1, -1, 1}, n.at(0));
}

// x' = F·(x, u), with its Jacobian given, as the peer's linear model has.
class Linear final : public knr::Dynamics {
 public:
  explicit Linear(knr::Matrix f) : Dynamics(f.rows(), f.cols() - f.rows()), f_(std::move(f)) {}
  void Step(knr::ConstVectorRef x, knr::ConstVectorRef u, knr::VectorRef next,
            knr::Scratch& scratch) const override {
    knr::Scratch::Frame frame(scratch);
    knr::Fill(next, 0);
    knr::AddProductTransposed(1, f_, knr::AsRow(knr::Join(x, u, frame)),
                              {next.data(), states(), 1});
  }
  void Linearize(knr::ConstVectorRef, knr::ConstVectorRef, knr::MatrixRef jacobian,
                 knr::Scratch&) const override {
    knr::Copy(f_, jacobian);
  }

 private:
  knr::Matrix f_;
};

// States, controls and steps.
void DdpLinear(benchmark::State& state, const Sizes& n) {
  const knr::Vector ones(n.at(0), 1);
  Solve(state, Linear(knr::Random(100).Normal(n[0], n[0] + n.at(1), 0.8 / std::sqrt(n[0]))),
        *knr::QuadraticCost({ones, knr::Vector(n[1], 1), ones}), ones, n.at(2));
}

// Act and Observe on the pendulum, after two episodes: features.
template <knr::Exploration kExploration, knr::Optimism kOptimism = knr::Optimism::kHallucinated>
void AgentStep(benchmark::State& state, const Sizes& n) {
  knr::Task task = knr::Pendulum();
  task.problem.steps = 0;
  knr::Agent agent(task.problem, {.exploration = kExploration,
                                  .optimism = kOptimism,
                                  .model = {.features = n.at(0)},
                                  .seed = 100});
  knr::RunEpisodes(knr::Pendulum(), agent, {.episodes = 2, .seed = 100, .oracle = false});
  knr::Vector x = {-1, 0, 0};
  while (state.KeepRunning()) {
    const knr::Vector u = agent.Act(x), next = (*task.dynamics)(x, u);
    agent.Observe(x, u, next);
    x = next;
  }
}

// Episodes of the pendulum, as bench/compare.py runs them from Python.
template <bool kLearnsReward>
void Learn(benchmark::State& state, const Sizes& n) {
  const knr::Task task = knr::Pendulum();
  knr::Problem problem = task.problem;
  if (kLearnsReward) problem.cost = nullptr;
  while (state.KeepRunning()) {
    knr::Agent agent(problem, {.seed = 100});
    knr::RunEpisodes(task, agent, {.episodes = n.at(0), .seed = 100, .oracle = false});
  }
}

// Features and rows.
void PosteriorUpdate(benchmark::State& state, const Sizes& n) {
  const knr::Matrix phi = knr::Random(100).Normal(n.at(1), n.at(0)), y(n[1], 4, 1);
  knr::Posterior posterior(n[0], 1, knr::Vector(4, 1));
  while (state.KeepRunning()) posterior.AddRows(phi, y);
}

// Act and Observe, with four states and one control: the law's number, and features.
void AdaptiveStep(benchmark::State& state, const Sizes& n) {
  const knr::Matrix rows = knr::Random(100).Normal(2001, 4);
  knr::AdaptiveController controller(
      {knr::FourierFeatures(knr::Kernel::kGaussian, knr::Vector(4, 1), n.at(1), 100),
       knr::Space::Unbounded(1),
       {{0}, {0}, {0}, {1}}},
      {.law = static_cast<knr::Law>(n[0])});
  knr::Vector times;
  for (int t = 0; state.KeepRunning(); t = (t + 1) % 2000) {
    const auto start = std::chrono::steady_clock::now();
    controller.Act(rows[t]);
    controller.Observe({rows[t + 1], rows[t], {}, rows[t + 1]});
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  state.counters["median_us"] = knr::Quantile(times, 0.5);
  state.counters["p999_us"] = knr::Quantile(times, 0.999);
}

// Rows and columns.
void ReadLog(benchmark::State& state, const Sizes& n) {
  const auto path =
      std::filesystem::temp_directory_path() / ("knr-bench-" + std::to_string(getpid()));
  std::vector<std::string> names(n.at(1));
  std::ofstream file(path);
  file.precision(9);
  for (int j = 0; j < n[1]; ++j)
    file << (names[j] = std::to_string(j)) << (j + 1 < n[1] ? ',' : '\n');
  knr::Random random(100);
  for (int i = 1; i <= n[0] * n[1]; ++i) file << random.Normal() << (i % n[1] != 0 ? ',' : '\n');
  file.close();
  while (state.KeepRunning()) knr::ReadColumns(path, names);
  std::filesystem::remove(path);
}

struct Entry {
  std::string name;
  void (*run)(benchmark::State&, const Sizes&);
  std::vector<Sizes> sizes;
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::vector<Entry> entries = {
      {"mppi", Mppi, {{3, 1, 256, 256, 30}, {36, 12, 4096, 256, 20}}},
      {"planner-step", PlannerStep, {{0, 0}, {0, 1}, {0, 2}}},
      {"evidence", EvidenceGradient, {{300, 4, 256, 3}, {2000, 14, 512, 11}}},
      {"ddp-unicycle", DdpUnicycle, {{20}, {200}}},
      {"ddp-linear", DdpLinear, {{12, 4, 100}, {37, 12, 100}}},
      {"thompson-step", AgentStep<knr::Exploration::kThompson>, {{256}, {512}}},
      {"optimistic-step", AgentStep<knr::Exploration::kOptimistic>, {{256}, {512}}},
      {"fixed-optimism-step",
       AgentStep<knr::Exploration::kOptimistic, knr::Optimism::kFixed>,
       {{256}, {512}}},
      {"given-reward", Learn<false>, {{8}}},
      {"learned-reward", Learn<true>, {{8}}},
      {"adaptive-step", AdaptiveStep, {{1, 400}, {2, 400}, {3, 400}, {4, 400}}},
      {"read-log", ReadLog, {{400'000, 8}}},
#ifdef KNR_MUJOCO
      {"mujoco-rollouts", MujocoRollouts, {{2}, {12}}},
      {"mujoco-bare", MujocoBare, {{2}, {12}}},
#endif
      {"posterior-update", PosteriorUpdate, {{256, 1}, {2048, 1}, {512, 4000}}}};
  Sizes chosen;
  for (int i = 4; i < argc; ++i) chosen.push_back(std::stoi(argv[i]));
  for (const Entry& entry : entries) {
    if (argc > 3 && entry.name != argv[3]) continue;
    for (const Sizes& sizes : chosen.empty() ? entry.sizes : std::vector<Sizes>{chosen}) {
      std::string name = entry.name;
      for (const int size : sizes) name += "/" + std::to_string(size);
      benchmark::RegisterBenchmark(name.c_str(), entry.run, sizes)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  if (argc > 1) knr::PinInstructionSet(argv[1]);
  knr::WithThreads(argc > 2 ? std::stoi(argv[2]) : 0, [] { benchmark::RunSpecifiedBenchmarks(); });
}
