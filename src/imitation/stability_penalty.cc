#include "stability_penalty.h"

#include "core/differences.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/certificates/certificate.h"

namespace knr {
namespace {

constexpr int kPairs = 512, kPairsAtOnce = 16;

// The same numbers, with each two rows side by side.
ConstMatrixRef AsPairs(const Matrix& rows) {
  return {rows.values().data(), rows.rows() / 2, 2 * rows.cols()};
}

}  // namespace

StabilityPenalty::StabilityPenalty(const ImitationProblem& problem, const ImitateOptions& options,
                                   std::span<const Demonstration> demonstrations)
    : problem_(problem), options_(options), lyapunov_(options.lyapunov) {
  Require(demonstrations.size() >= 2, "the stability penalty needs two trajectories a round");
  if (lyapunov_) return;
  std::vector<Path> paths;
  for (const Demonstration& one : demonstrations) {
    paths.push_back(EvenPath(Matrix(one.states.Cols(0, problem.observations.size())), 1));
  }
  // The best function serves, certified or not, so all trajectories go to its fit.
  lyapunov_ = [found = Certify(paths, {.condition = Condition::kIncremental,
                                       .discrete = true,
                                       .function = FunctionClass::kQuadratic,
                                       .holdout = 0.01,
                                       .most_floor = 0,
                                       .seed = options.seed})](ConstMatrixRef pairs) {
    return found.Value(pairs);
  };
}

void StabilityPenalty::Sample(const LearnedPolicy& blank,
                              std::span<const Demonstration> demonstrations) {
  const int count = static_cast<int>(demonstrations.size()), n = problem_.observations.size();
  if (count < 2) return;
  Random random(options_.seed, "pairs", turn_);
  Matrix x, u;
  for (int pair = 0; pair < kPairs; ++pair) {
    const int first = random.Index(count), second = (first + 1 + random.Index(count - 1)) % count;
    // Mostly early, where trajectories still differ.
    const int steps =
        std::min(demonstrations[first].expert.rows(), demonstrations[second].expert.rows());
    const int t = static_cast<int>(steps * Square(random.Uniform()));
    for (const int i : {first, second}) {
      x.AppendRow(demonstrations[i].states[t]);
      u.AppendRow(demonstrations[i].expert[t]);
    }
  }
  const auto step = [&](const Matrix& controls) {
    Matrix next(x.rows(), x.cols());
    problem_.dynamics->StepRows(x, controls, next);
    return Matrix(next.Cols(0, n));
  };
  const Matrix seen(x.Cols(0, n));
  inputs_ = (*blank.inputs())(seen);
  targets_ = blank.Targets(u);
  next_ = step(u);
  slopes_.clear();
  for (int j = 0; j < u.cols(); ++j) {
    constexpr double kPush = 1e-3;
    Matrix pushed = u;
    for (int i = 0; i < u.rows(); ++i) pushed(i, j) += kPush * blank.scale()[j];
    const VectorRef slopes = slopes_.emplace_back(step(pushed)).mutable_values();
    for (size_t k = 0; k < slopes.size(); ++k) slopes[k] = (slopes[k] - next_.values()[k]) / kPush;
  }
  before_ = lyapunov_(AsPairs(seen));
  allowed_ = lyapunov_(AsPairs(next_));
  RequireFinite("V", before_, kPairs);
  for (int pair = 0; pair < kPairs; ++pair)
    allowed_[pair] = std::max(allowed_[pair], options_.stability_rate * before_[pair]);
}

void StabilityPenalty::AddGradient(const Network& network, VectorRef gradient) {
  const int first = turn_++ * kPairsAtOnce % kPairs, m = targets_.cols();
  Scratch::Frame frame(scratch_);
  const Network::Pass pass =
      network.Forward(inputs_.Rows(2 * first, 2 * kPairsAtOnce), network.layers(), frame);
  Matrix next(next_.Rows(2 * first, 2 * kPairsAtOnce));
  const auto move = [&](int row, int j, double by, VectorRef state) {
    for (int i = 0; i < next.cols(); ++i) state[i] += by * slopes_[j](2 * first + row, i);
  };
  for (int row = 0; row < next.rows(); ++row) {
    for (int j = 0; j < m; ++j)
      move(row, j, pass[network.layers()](row, j) - targets_(2 * first + row, j), next[row]);
  }
  const Vector after = lyapunov_(AsPairs(next));
  Matrix by_output(next.rows(), m);
  for (int pair = 0; pair < kPairsAtOnce; ++pair) {
    if (!(after[pair] > allowed_[first + pair] && before_[first + pair] > 0)) continue;
    Matrix moved;
    for (int k = 0; k < 2 * m; ++k) {
      for (int side = 0; side < 2; ++side) moved.AppendRow(next[2 * pair + side]);
      move(2 * pair + k / m, k % m, kDifferenceStep, moved[2 * k + k / m]);
    }
    // Of the logarithm, so that no pair's slope is out of proportion.
    const Vector values = lyapunov_(AsPairs(moved));
    for (int k = 0; k < 2 * m; ++k) {
      const double slope = std::log(values[k] / after[pair]) / kDifferenceStep;
      by_output(2 * pair + k / m, k % m) =
          std::isfinite(slope) ? options_.stability * std::clamp(slope, -10.0, 10.0) / kPairsAtOnce
                               : 0;
    }
  }
  network.Backward(pass, by_output, gradient, scratch_);
}

}  // namespace knr
