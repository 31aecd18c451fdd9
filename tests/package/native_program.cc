// Built with -march=native, and with Eigen objects of its own, against a library that is not.
#include <Eigen/Eigenvalues>

#include "knr/knr.h"

int main() {
  const Eigen::MatrixXd own = Eigen::MatrixXd::Identity(9, 9);
  const double one = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(own * own).eigenvalues()[0];

  knr::Task task = knr::Pendulum();
  task.problem.cost = knr::MakeCost<3, 1>([one](const auto* x, const auto* u) {
    return one - x[0] + 0.01 * x[2] * x[2] + 0.001 * u[0] * u[0];
  });
  knr::Agent agent(task.problem, {.planner = {.name = "ddp"}});
  const knr::RegretCurve curve = knr::RunEpisodes(task, agent, {.episodes = 3});
  return curve.back().total_reward > -120 && curve.back().beta > 0 ? 0 : 1;
}
