// Seconds per MPPI iteration through a random-feature model, as a careful Eigen user would write
// it: single precision, cache-sized tiles, TBB, built for this very CPU.
//
//   g++ -std=c++23 -O3 -march=native -DNDEBUG -I/usr/include/eigen3 eigen_mppi.cc -ltbb
//   ./a.out STATES CONTROLS FEATURES SAMPLES HORIZON
//
// Prints the best time over two feature layouts (shifted cosines, sine/cosine pairs) and tile
// sizes.

#include <tbb/parallel_for.h>

#include <Eigen/Dense>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

using Eigen::MatrixXf;
using Eigen::VectorXf;

struct Size {
  int states, controls, features, samples, horizon;
};

double SecondsPerIteration(const Size& n, bool paired, int tile) {
  const int projections = paired ? n.features / 2 : n.features;
  // The last input is the constant 1, so the phases ride in the matrix product.
  const MatrixXf frequencies = MatrixXf::Random(n.states + n.controls + 1, projections);
  const MatrixXf weights = MatrixXf::Random(n.features, n.states) * 0.1f / std::sqrt(n.features);
  const int tiles = (n.samples + tile - 1) / tile;
  std::vector<std::mt19937> generators;
  generators.reserve(tiles);
  for (int t = 0; t < tiles; ++t) generators.emplace_back(t);
  Eigen::RowVectorXf plan = Eigen::RowVectorXf::Zero(Eigen::Index{n.horizon} * n.controls);
  MatrixXf candidates(n.samples, plan.size());
  VectorXf costs(n.samples);

  const auto roll_out = [&](int t) {
    const int first = t * tile, rows = std::min(tile, n.samples - first);
    std::normal_distribution<float> noise(0.0f, 0.3f);
    for (int j = 0; j < plan.size(); ++j)
      for (int k = 0; k < rows; ++k)
        candidates(first + k, j) = std::clamp(plan[j] + noise(generators[t]), -1.0f, 1.0f);
    MatrixXf input = MatrixXf::Ones(rows, frequencies.rows());
    MatrixXf angle(rows, projections), phi(rows, n.features);
    auto x = input.leftCols(n.states);
    auto u = input.middleCols(n.states, n.controls);
    auto cost = costs.segment(first, rows);
    cost.setZero();
    for (int h = 0; h < n.horizon; ++h) {
      u = candidates.block(first, Eigen::Index{h} * n.controls, rows, n.controls);
      cost += x.rowwise().squaredNorm() + 0.1f * u.rowwise().squaredNorm();
      angle.noalias() = input * frequencies;
      phi.leftCols(projections) = angle.array().cos();
      if (paired) phi.rightCols(projections) = angle.array().sin();
      x.noalias() += phi * weights;
    }
  };

  double best = 1e9;
  for (int repeat = 0; repeat < 20; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    tbb::parallel_for(0, tiles, roll_out);
    const VectorXf weight = (costs.minCoeff() - costs.array()).exp();
    plan = weight.transpose() * candidates / weight.sum();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  if (!plan.allFinite()) std::abort();
  return best;
}

int main(int argc, char** argv) {
  if (argc != 6) return std::fputs("usage: STATES CONTROLS FEATURES SAMPLES HORIZON\n", stderr), 2;
  const Size size{std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]),
                  std::stoi(argv[5])};
  double best = 1e9;
  for (const bool paired : {false, true})
    for (const int tile : {48, 64, 128})
      best = std::min(best, SecondsPerIteration(size, paired, tile));
  std::printf("%g\n", best);
}
