#include "predictor.h"

#include <ranges>

#include "clues.h"
#include "core/linalg.h"
#include "model/coverage.h"
#include "model/standardize.h"
namespace knr {
namespace {

constexpr double kUnusable = std::numeric_limits<double>::infinity();

// Fits a small model to most of the steps, and runs it free on the others. Returns the mean
// logarithm of its errors, in deviations of each state.
double Misfit(Recordings recordings, const Model& like, const Predictor& predictor) {
  constexpr int kAhead = 8, kRuns = 150, kBlock = 12, kBlocksInTurn = 4;
  constexpr int kMostInputs = 100, kRowsAnInput = 3;
  const auto& [steps, shift, stride] =
      std::tie(predictor.structure.history, predictor.structure.shift, predictor.structure.stride);
  const int n = like.observations().size(), m = like.controls().size();
  if (steps > 0 && (steps + 1) * (n + m) > kMostInputs) return kUnusable;
  Model model(like.observations(), like.controls(), {},
              {.map = predictor.linear ? "linear" : "fourier",
               .features = 96,
               .history = steps,
               .evidence_rows = 300,
               .delay = -shift / stride});
  const Transitions data = Pair(recordings, {model.history(), 0, stride});
  // The blocks are the same rows of the recordings under every structure.
  const auto is_held_out = [&](int i) {
    const auto [recording, row] = data.origins[i];
    return (recording + row / stride / kBlock) % kBlocksInTurn == 1;
  };
  std::vector<int> kept, starts;
  for (int i = 0; i < data.size(); ++i) {
    if (!is_held_out(i)) {
      kept.push_back(i);
    } else if (data.ahead[i] >= kAhead && is_held_out(i + kAhead - 1)) {
      starts.push_back(i);
    }
  }
  if (starts.empty() || std::ssize(kept) / kRowsAnInput < model.history().Inputs().size())
    return kUnusable;
  const Transitions fitted = data.Select(kept);
  model.Fit(fitted.x, fitted.u, fitted.next);

  const DynamicsPtr dynamics = model.history().Close(model.MeanDynamics());
  Matrix errors(0, n);
  Scratch scratch;
  for (const int run : EvenlySpaced(static_cast<int>(starts.size()), kRuns)) {
    const int first = starts[run];
    Vector x = Concatenated({data.x[first], data.u[first].subspan(m)}), next = x, error(n);
    for (int i = first; i < first + kAhead; ++i, std::swap(x, next)) {
      dynamics->Step(x, data.u[i].first(m), next, scratch);
      for (int j = 0; j < n; ++j)
        error[j] = model.observations().Difference(j, data.next(i, j), next[j]);
      errors.AppendRow(error);
    }
  }
  double misfit = 0;
  for (const auto& [size, column] :
       std::views::zip(ColumnSizes(errors), StandardColumns(Space::Unbounded(n), data.x)))
    misfit += std::log(std::max(size * column.scale, 1e-6)) / n;
  return std::isnan(misfit) ? kUnusable : misfit;
}

// A step of the model should be a small part of the time that the fastest state takes to move.
int StrideFor(Recordings recordings, const Model& model, int present) {
  constexpr int kStepsToMove = 5, kMostStride = 16, kLeastSteps = 100;
  int rows = 0;
  for (const Recording& recording : recordings) rows += recording.states.rows();
  const int move = RowsToMove(recordings, model.observations());
  const int wanted = std::clamp(std::min(move / kStepsToMove, rows / kLeastSteps), 1, kMostStride);
  return wanted >= 2 * present || 2 * wanted <= present ? wanted : present;
}

}  // namespace

Predictor FindPredictor(Recordings recordings, const Model& model, const Predictor& present,
                        const Freedom& freedom, bool may_be_linear) {
  // A linear model gains from a longer history even where the errors hardly show it, since it then
  // follows a drift or a change of the load. Other features lose by each input.
  constexpr double kPriceOfLinearInputs = -0.05, kPriceOfInputs = 0.15, kPriceOfChange = 0.1;
  constexpr double kGoodEnough = 0.1;  // of the states' deviations
  const Structure& now = present.structure;
  const int stride = freedom.stride ? StrideFor(recordings, model, now.stride) : now.stride;
  const int delay = model.history().delay();
  Predictor best{{now.history, -delay * stride, stride}, present.linear};
  double least = kUnusable, best_misfit = kUnusable;
  std::vector<Predictor> tried;
  const auto consider = [&](int history, int late, bool linear) {
    const Predictor other{
        {freedom.history ? history : now.history, -(freedom.shift ? late : delay) * stride, stride},
        linear};
    const auto same = [&](const Predictor& one) {
      return one.linear == linear && one.structure.SameSteps(other.structure);
    };
    if (std::ranges::any_of(tried, same)) return;
    tried.push_back(other);
    const double misfit = Misfit(recordings, model, other);
    const double inputs = std::log2(1 + other.structure.history);
    const double cost = misfit +
                        (linear && may_be_linear ? kPriceOfLinearInputs : kPriceOfInputs) * inputs +
                        (same(present) ? 0 : kPriceOfChange);
    if (cost < least) best = other, least = cost, best_misfit = misfit;
  };
  consider(now.history, delay, present.linear || !may_be_linear);
  for (const int late : {0, 1, 2, 3}) consider(0, late, true);
  for (const int history : {1, 2, 4, 8}) consider(history, 0, true);
  if (may_be_linear && best_misfit > std::log(kGoodEnough)) {
    for (const int late : {0, 1, 2, 3}) consider(0, late, false);
    for (const int history : {1, 2}) consider(history, 0, false);
  }
  best.linear &= may_be_linear;
  best.structure.reason =
      "Of the models that were tried, this one predicted best some steps ahead.";
  return best;
}

}  // namespace knr
