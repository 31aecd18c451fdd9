#include "knr/envs/tasks.h"

#include "dynamics_laws.h"
#include "knr/experiment/registry.h"

namespace knr {
namespace {

Episode RandomEpisode(const Task& task, std::uint64_t seed) {
  Simulation simulation(task, seed, 1);
  Random random(seed);
  while (!simulation.done()) simulation.Step(task.problem.controls.Sample(random));
  return simulation.record();
}

TEST(TaskLaws, RolloutsAndDerivativesAgreeWithThePlainStep) {
  const Registry registry;
  for (const auto& [name, entry] : registry.tasks()) {
    SCOPED_TRACE(name);
    const Task task = entry.create().make(1);
    if (task.dynamics->batching() != Batching::kTiles) continue;  // mujoco_test.cc has those
    const Episode episode = RandomEpisode(task, 1);
    EXPECT_EQ(episode.steps(), task.problem.steps);
    EXPECT_EQ(episode.observations, RandomEpisode(task, 1).observations);
    // Random controls soon throw a rig far out of its range.
    const int steps = task.problem.fallback ? 30 : episode.steps();
    const Matrix x(episode.true_states().Rows(0, steps)), u(episode.controls.Rows(0, steps));
    OnEachInstructionSet([&] {
      EXPECT_LT(MaxDifference(BatchErrors(*task.dynamics, x, u), Vector(x.cols())), 1e-4);
    });
    if (name != "maze") {  // whose states lie on the kinks of its clamps
      EXPECT_LT(JacobianError(*task.dynamics, RowOf(x, 15), RowOf(episode.controls, 15)), 1e-6);
    }
    const int n = episode.observations.cols();
    Matrix z(5, 2 * n + u.cols());
    Copy(x.Rows(10, 5).Cols(0, n), z);
    Copy(u.Rows(10, 5), z.Cols(n, u.cols()));
    Copy(x.Rows(11, 5).Cols(0, n), z.Cols(n + u.cols(), n));
    ExpectConsistent(*task.problem.cost, Matrix(z.Cols(0, task.problem.cost->inputs())), 1e-3);
  }
}

double MazeReturn(std::string moves, bool reaches_goal) {
  const Task task = Maze();
  Simulation simulation(task, 0, 1);
  moves.resize(30, 'R');
  for (const char move : moves)
    simulation.Step(Vector{-0.9 + 0.5 * static_cast<double>(std::string("LURD").find(move))});
  EXPECT_EQ(task.success(simulation.record()), reaches_goal);
  return simulation.record().Return();
}

TEST(Maze, HasItsWallsAndItsKnownReturns) {
  EXPECT_EQ(MazeReturn("RRRUULLUU", true), MazeReturn("RRRUULLURU", true) - 1);
  EXPECT_EQ(MazeReturn("RRRUULLURU", true), -29.5);
  EXPECT_EQ(MazeReturn("RRRUULLURRU", true), -29);
  EXPECT_EQ(MazeReturn("RRRUU", false), -44.25);
  EXPECT_EQ(MazeReturn(std::string(30, 'U'), false), -8 * 30);
  EXPECT_EQ(MazeReturn("RRRUUR" + std::string(24, 'U'), false), -44.25);
}

// The force's work, less friction's, is the change in the energy of a cart and a uniform rod.
TEST(CartPoleSwingUp, BalancesItsEnergy) {
  const Task task = CartPoleSwingUp();
  const auto energy = [](const Vector& x) {
    return 0.5 * Square(x[1]) + 0.15 * x[1] * x[4] * x[2] + 0.03 * Square(x[4]) -
           0.15 * 9.82 * x[2];
  };
  const Vector x = {0, 1, std::cos(2), std::sin(2), 3}, next = (*task.dynamics)(x, {2});
  const double friction = 0.1 * 0.1 * (Square(x[1]) + x[1] * next[1] + Square(next[1])) / 3;
  EXPECT_NEAR(energy(next) - energy(x), 2 * next[0] - friction, 1e-3);
  Scratch scratch;
  EXPECT_NEAR(task.problem.cost->Running({Vector{0.25, 0, -1, 0, 0}, Vector{0}, {}}, scratch),
              1 - std::exp(-0.5), 1e-12);
}

TEST(Simulation, TheNoiseDoesNotDependOnTheControls) {
  const Task task = RandomKnr({}, 3);
  const auto noise = [&](double u, int episode) {
    Simulation simulation(task, 5, episode);
    simulation.Step(Vector{u});
    return simulation.state()[1] - (*task.dynamics)({0, 0}, {u})[1];
  };
  EXPECT_NEAR(noise(0.3, 1), noise(-0.8, 1), 1e-15);
  EXPECT_GT(std::abs(noise(0.3, 1) - noise(0.3, 2)), 1e-4);
}

}  // namespace
}  // namespace knr
