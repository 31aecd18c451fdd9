#include "glitches.h"

#include <numeric>
#include <ranges>

#include "core/linalg.h"
#include "coverage.h"
#include "fitting.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr int kLeastRows = 8;
// With more rows than this, none of them has much hold on a fit.
constexpr int kManyRows = 20'000;

// Whether row i + 1 starts where row i ends.
bool Continues(ConstMatrixRef z, ConstMatrixRef next, int i) {
  return i >= 0 && i + 1 < z.rows && std::ranges::equal(next[i], z[i + 1].first(next.cols));
}

// Marks row i, and up to `more` of the rows that follow it.
void Spoil(ConstMatrixRef z, ConstMatrixRef next, int i, int more, std::vector<char>& spoiled) {
  spoiled[i] = 1;
  for (; more > 0 && Continues(z, next, i); --more) spoiled[++i] = 1;
}

// Subtracts Wφ(z) from each column of `values`, by the rollouts' kernel, which is several times
// faster.
void SubtractInSinglePrecision(const FeaturePtr& features, const Matrix& weights, ConstMatrixRef z,
                               MatrixRef values) {
  WeightedFeatures product(features, weights.rows());
  product.SetWeights(weights);
  ParallelPieces(z.rows, kBlockRows, [&](int first, int count) {
    Scratch scratch;
    Scratch::Frame frame(scratch);
    const Batch inputs = frame.TakeBatch(z.cols, count);
    Fill(inputs, z.cols, 0);
    for (int k = 0; k < count; ++k) WriteSample(z[first + k], k, inputs);
    const Batch outputs = product.EvaluateBatch(inputs, frame, scratch);
    for (int j = 0; j < values.rows; ++j) {
      for (int k = 0; k < count; ++k) values(j, first + k) -= outputs(j, k);
    }
  });
}

// The size of the error that the fit would make on each row without it, with one row an output.
Matrix LeftOutErrors(const Model& model, const TrainingRows& rows) {
  const Matrix mean = model.posterior().Mean();
  Matrix errors = Transposed(rows.targets);
  if (rows.z.rows > kManyRows && model.features()->batching() == Batching::kTiles) {
    SubtractInSinglePrecision(model.features(), mean, rows.z, errors);
    for (int j = 0; j < errors.rows(); ++j) {
      for (int i = 0; i < errors.cols(); ++i)
        errors(j, i) = rows.weights(i, 0) * std::abs(errors(j, i));
    }
    return errors;
  }
  EachBlock(*model.features(), rows.z, [&](int first, const Matrix& phi) {
    const MatrixRef block = errors.Cols(first, phi.rows());
    AddProductTransposed(-1, mean, phi, block);
    const Vector leverages = model.posterior().Leverages(phi);
    for (int i = 0; i < phi.rows(); ++i) {
      const double weight = rows.weights(first + i, 0);
      const double factor = weight / std::max(1 - Square(weight) * leverages[i], 1e-9);
      for (int j = 0; j < block.rows; ++j) block(j, i) = factor * std::abs(block(j, i));
    }
  });
  return errors;
}

// Whether the marked rows hold enough of some output's squared errors to have spoiled the fit.
bool Matter(const Matrix& errors, const std::vector<char>& marked) {
  constexpr double kLeastShare = 0.1;
  for (int j = 0; j < errors.rows(); ++j) {
    double squares = 0;
    for (const auto& [error, mark] : std::views::zip(errors[j], marked))
      squares += mark != 0 ? Square(error) : 0;
    if (squares > kLeastShare * Dot(errors[j], errors[j])) return true;
  }
  return false;
}

// The posterior on the model's features, without the spoiled rows. Its noise is at most `noise`.
Posterior Without(const Model& model, const TrainingRows& rows, const std::vector<char>& spoiled,
                  Vector noise) {
  Posterior posterior = model.posterior();
  if (rows.z.rows <= kManyRows) {
    Matrix weights(rows.weights);
    for (int i = 0; i < weights.rows(); ++i) weights(i, 0) *= spoiled[i] != 0 ? 0 : 1;
    posterior = Posterior(posterior.features(), posterior.ridge(), noise);
    AddWeighted(*model.features(), {rows.z, rows.targets, weights}, posterior);
  }
  for (const auto& [own, squares] : std::views::zip(noise, posterior.residuals())) {
    own = std::max(std::min(own, std::sqrt(squares / rows.z.rows)), 1e-30);
  }
  posterior.set_noise(noise);
  return posterior;
}

}  // namespace

UsualRange UsualRange::Of(ConstMatrixRef column) {
  Vector values = SelectRows(column, EvenlySpaced(column.rows, kManyRows)).values();
  const auto extremes = 1 + std::ssize(values) / 50;
  const auto low = values.begin() + extremes, high = values.end() - 1 - extremes;
  std::ranges::nth_element(values, low);
  const double least = *low;
  std::ranges::nth_element(values, high);
  return {least, *high};
}

StepJudge::Miss StepJudge::Compare(ConstVectorRef z, ConstVectorRef next,
                                   bool within_bounds) const {
  const Prediction change = posterior_.Predict((*model_.features())(Matrix(AsRow(z))));
  Miss miss{model_.Nominal(AsRow(z)).values(), Vector(next.size()), change.deviation.values()};
  for (int j = 0; j < std::ssize(next); ++j) {
    double& predicted = miss.predicted[j] += change.mean(0, j);
    if (within_bounds) predicted = model_.observations().Confine(j, predicted);
    miss.size[j] = std::abs(model_.observations().Difference(j, next[j], predicted));
    if (const double deviations = miss.size[j] / miss.deviation[j]; deviations > miss.deviations) {
      miss.worst = j, miss.deviations = deviations;
    }
  }
  return miss;
}

bool StepJudge::IsGlitch(ConstVectorRef earlier, ConstVectorRef z, ConstVectorRef next) const {
  constexpr double kFarBetter = 4, kMostDeviations = 100;
  const size_t n = next.size(), m = model_.controls().size();
  const Miss arrival = Compare(earlier, z.first(n));
  if (arrival.deviations < kSurprise) return false;
  Vector mended(std::from_range, z);
  Copy(arrival.predicted, mended);
  model_.history().Advance(earlier.data() + n + m, earlier.data(), earlier.data() + n,
                           arrival.predicted.data(), mended.data() + n + m);
  // Without the bounds, since any prediction beyond a bound would agree with a state that lies on
  // it.
  const Miss bridge = Compare(mended, next, false), departure = Compare(z, next, false);
  const int j = arrival.worst;
  // An impact leaves some other state changed, even where this one comes back.
  const double ordinary = std::clamp(arrival.deviations / kFarBetter, kSurprise, kMostDeviations);
  return kFarBetter * bridge.size[j] < std::min(arrival.size[j], departure.size[j]) &&
         bridge.deviations < ordinary;
}

Glitches FindFarValues(const Model& model, ConstMatrixRef z, ConstMatrixRef next) {
  Glitches found{0, std::vector<char>(z.rows)};
  if (z.rows < kLeastRows) return found;
  const Space& states = model.observations();
  const auto add = [&](int row, int more) {
    found.count += found.spoiled[row] != 0 ? 0 : 1;
    Spoil(z, next, row, more + model.history().length(), found.spoiled);
  };
  std::vector<char> moves_as_usual(z.rows, 1);
  for (int j = 0; j < next.cols; ++j) {
    Vector changes(z.rows);
    for (int i = 0; i < z.rows; ++i) changes[i] = states.Difference(j, next(i, j), z(i, j));
    const UsualRange range = UsualRange::Of(z.Cols(j, 1)),
                     change = UsualRange::Of(AsColumn(changes));
    for (int i = 0; i < z.rows; ++i) {
      if (!change.IsNear(changes[i])) moves_as_usual[i] = 0;
      if (states.IsAngle(j)) continue;
      const bool stays_away = Continues(z, next, i) && !range.IsNear(next(i + 1, j));
      if (range.IsNear(z(i, j)) && range.IsFar(next(i, j)) && !stays_away) add(i, 1);
      if (range.IsFar(z(i, j)) && range.IsNear(next(i, j)) && !Continues(z, next, i - 1)) add(i, 0);
    }
  }
  for (int j = next.cols; j < next.cols + model.controls().size(); ++j) {
    const UsualRange range = UsualRange::Of(z.Cols(j, 1));
    for (int i = 0; i < z.rows; ++i) {
      const bool alone =
          (i == 0 || range.IsNear(z(i - 1, j))) && (i + 1 == z.rows || range.IsNear(z(i + 1, j)));
      // Its effect may come late.
      const bool no_effect =
          std::ranges::min(std::span(moves_as_usual)
                               .subspan(i, std::min(z.rows - i, 1 + model.history().length()))) !=
          0;
      if (range.IsFar(z(i, j)) && alone && no_effect) add(i, 0);
    }
  }
  return found;
}

Glitches FindGlitches(const Model& model, const TrainingRows& rows, ConstMatrixRef next,
                      bool complete) {
  constexpr double kLone = 10;
  constexpr double kHarmless = 2e-3;  // of the usual range of a state's changes
  const int count = rows.z.rows, memory = model.history().length();
  Glitches found{0, std::vector<char>(count)};
  if (count < 2 * kLeastRows) return found;

  // The suspects are the rows that are fitted worst, if they stand well out from the rest.
  const Matrix errors = LeftOutErrors(model, rows);
  Vector noise(errors.rows()), tails(errors.rows()), surprises(count);
  for (int j = 0; j < errors.rows(); ++j) {
    const ConstVectorRef sizes = errors[j];
    const Vector sample = SelectRows(AsColumn(sizes), EvenlySpaced(count, kManyRows)).values();
    noise[j] = std::max(Quantile(sample, 0.9) / 1.645, 1e-30);
    tails[j] = Quantile(sample, 0.98 - 2.0 / count);
    const UsualRange range = UsualRange::Of(rows.targets.Cols(j, 1));
    for (int i = 0; i < count; ++i) {
      if (sizes[i] > kHarmless * (range.most - range.least))
        surprises[i] = std::max(surprises[i], sizes[i] / noise[j]);
    }
  }
  const double bar = std::max(StepJudge::kSurprise, Quantile(surprises, 0.94 - 2.0 / count));
  std::vector<int> suspects;
  std::vector<char> left_out(count);
  for (int i = 0; i < count; ++i) {
    if (surprises[i] <= bar) continue;
    suspects.push_back(i);
    Spoil(rows.z, next, i, 1 + memory, left_out);
  }
  if (!Matter(errors, left_out)) return found;

  const Posterior posterior = Without(model, rows, left_out, noise);
  const StepJudge judge(model, posterior);
  for (const int i : EvenlySpaced(static_cast<int>(suspects.size()), kManyRows / 4) |
                         std::views::transform([&](int k) { return suspects[k]; })) {
    if (found.spoiled[i] != 0) continue;
    const bool goes_on = Continues(rows.z, next, i);
    bool wild = goes_on && judge.IsGlitch(rows.z[i], rows.z[i + 1], next[i + 1]);
    // At an end of a trajectory there is no second step to ask. There an error is wild if it is far
    // beyond all but a few, and the other suspects do not explain it. A trajectory may also start
    // in a new place, but then its second step is missed too.
    if (!wild && (goes_on ? !Continues(rows.z, next, i - 1) : complete)) {
      const StepJudge::Miss miss = judge.Compare(rows.z[i], next[i]);
      const int j = miss.worst;
      const double second = goes_on ? judge.Compare(rows.z[i + 1], next[i + 1]).size[j] : 0;
      wild = miss.deviations > StepJudge::kSurprise &&
             miss.size[j] > kLone * std::max(tails[j], second) && 2 * errors(j, i) > miss.size[j];
    }
    if (!wild) continue;
    ++found.count;
    Spoil(rows.z, next, i, 1 + memory, found.spoiled);
  }
  return Matter(errors, found.spoiled) ? found : Glitches{0, std::vector<char>(count)};
}

Matrix NextStates(const Model& model, const TrainingRows& rows) {
  constexpr double kRounding = 1e-12;
  const Space& states = model.observations();
  Matrix next = model.Nominal(rows.z);
  for (int i = 0; i < next.rows(); ++i) {
    bool continues = i + 1 < next.rows();
    for (int j = 0; j < next.cols(); ++j) {
      const double slack = kRounding * (1 + std::abs(next(i, j)) + std::abs(rows.targets(i, j)));
      next(i, j) += rows.targets(i, j);
      // The target of a state that ended on its bound lies beyond it (Model::Uncensor).
      if (rows.weights(i, 0) < 1) next(i, j) = states.Confine(j, next(i, j));
      continues =
          continues && std::abs(states.Difference(j, next(i, j), rows.z(i + 1, j))) <= slack;
    }
    if (continues) Copy(rows.z[i + 1].first(next.cols()), next[i]);
  }
  return next;
}

}  // namespace knr
