#include "knr/imitation/gain_stability.h"

#include <algorithm>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {

double Effort(const GainStability& form, ConstVectorRef sizes) {
  double sum = 0;
  for (const double size : sizes) sum += std::max(std::pow(size, form.b0), std::pow(size, form.b1));
  return sum;
}

// ‖a − b‖ at each step.
Vector Distances(const Matrix& a, const Matrix& b, int entries) {
  Vector distances(std::min(a.rows(), b.rows()));
  for (int t = 0; t < std::ssize(distances); ++t)
    distances[t] = std::sqrt(SquaredDistance(a[t].first(entries), b[t]));
  return distances;
}

}  // namespace

double GainStability::LargestGap(ConstVectorRef errors) const {
  const double sum = gamma * Effort(*this, errors);
  return std::max(std::pow(sum, 1 / a0), std::pow(sum, 1 / a1));
}

// Jensen's inequality, on the gaps below 1 and on those above.
double GainStability::MeanGap(ConstVectorRef errors) const {
  const double mean = gamma * Effort(*this, errors) / static_cast<double>(errors.size());
  return std::pow(mean, 1 / a0) + (a0 == a1 ? 0 : std::pow(mean, 1 / a1));
}

GainStability EstimateGainStability(const ImitationProblem& problem, ConstMatrixRef starts,
                                    double push, GainStability form, std::uint64_t seed) {
  Require(std::min(form.a0, form.a1) >= 1 && std::min({form.a, form.b0, form.b1}) > 0,
          "a0 and a1 must be at least 1, and the other exponents positive");
  Require(starts.rows >= 2 && push > 0, "there must be two starts, and a positive push");
  const int n = problem.observations.size();
  const auto size = [](int i) { return std::pow(0.1, i % 4); };
  const std::vector<Demonstration> plain = Demonstrate(problem, starts, nullptr, seed);
  const auto strayed = [&](const Demonstration& other, int i) {
    double sum = other.failed == plain[i].failed ? 0 : HUGE_VAL;
    for (const double gap : Distances(plain[i].states, other.states, n))
      sum += std::min(std::pow(gap, form.a0), std::pow(gap, form.a1));
    return sum;
  };

  // Each start's partner lies on the way to the next start.
  Matrix moved(starts);
  for (int i = 0; i < starts.rows; ++i) {
    for (int j = 0; j < starts.cols; ++j)
      moved(i, j) += size(i) * (starts((i + 1) % starts.rows, j) - starts(i, j));
  }
  // A push is held for one step, or for all.
  const Steering pushing = [&](int first, int time, ConstMatrixRef, ConstMatrixRef expert,
                               MatrixRef u, Scratch&) {
    for (int row = 0; row < u.rows; ++row) {
      const int i = first + row;
      Random random(seed, "push", i);
      const bool now = random.Index(2) == 0 ||
                       time == static_cast<int>(problem.steps * Square(random.Uniform()));
      for (int j = 0; j < u.cols; ++j)
        u(row, j) = expert(row, j) + (now ? push * size(i) * random.Normal() : 0);
      problem.controls.Project(u[row]);
    }
  };
  const std::vector<Demonstration> apart = Demonstrate(problem, moved, nullptr, seed);
  const std::vector<Demonstration> pushed = Demonstrate(problem, starts, pushing, seed);
  form.zeta = form.gamma = 0;
  for (int i = 0; i < starts.rows; ++i) {
    const double first = std::sqrt(SquaredDistance(starts[i].first(n), moved[i]));
    const double effort =
        Effort(form, Distances(pushed[i].applied, pushed[i].expert, problem.controls.size()));
    if (first > 0) form.zeta = std::max(form.zeta, strayed(apart[i], i) / std::pow(first, form.a));
    if (effort > 0) form.gamma = std::max(form.gamma, strayed(pushed[i], i) / effort);
  }
  return form;
}

}  // namespace knr
