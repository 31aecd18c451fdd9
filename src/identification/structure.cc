#include "structure.h"

#include <format>
#include <list>
#include <ranges>

#include "clues.h"
#include "core/linalg.h"
#include "knr/core/limits.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

constexpr int kRows = 600, kRowsOfLogs = 2400, kRun = 3, kLeastRows = 30;
constexpr int kMostHistory = 8, kMostDelay = 32, kMostLateLogging = 2, kMostStride = 16;
// An error below this share of a state's usual change is not worth a larger model.
constexpr double kGoodEnough = 0.01;
// What each step of history, and a shift, must gain. Gains are as in clues.h. Past changes predict
// any error that is smooth in time, even that of a model which lacks only data or features, and may
// halve it. So history must cut the error to a third, and an error below kGoodEnoughWithoutHistory
// is no clue for it.
constexpr double kPriceOfHistory = 1.1, kPriceOfShift = 0.15, kGoodEnoughWithoutHistory = 0.15;
// An agent asks again and again, on few rows, so chance would soon give it a shift at that price.
constexpr double kCautionOfAgents = 4;
constexpr double kLeastClue = 0.05;

// A structure, and how a model of it fares on a sample of the steps.
struct Trial {
  Structure structure;
  Pairing pairing;
  Transitions data;
  Matrix residuals = {};
  Vector floors = {};
  int noisy_states = 0;
  double misfit = std::numeric_limits<double>::infinity();  // the mean logarithm of the errors

  // A simpler structure than the present one must prove itself too, or chance would undo a finding.
  double Cost(const Structure& present, bool is_log) const {
    const int more = structure.history - present.history;
    return misfit + kPriceOfHistory * std::max(0, more) +
           (more < 0 || structure.shift != present.shift
                ? kPriceOfShift * (is_log ? 1 : kCautionOfAgents)
                : 0);
  }
  // Fills in the rest from the residuals.
  void Judge();
};

void Trial::Judge() {
  constexpr double kNoisy = -0.25, kSignificant = 3;
  floors = ColumnSizes(data.Changes(pairing.history.observation_space()));
  const Vector correlations = Autocorrelations(data, residuals);
  Vector logarithms;
  structure.incomplete = structure.crude = false;
  for (int j = 0; j < residuals.cols(); ++j) {
    floors[j] *= kGoodEnough;
    if (floors[j] == 0) continue;
    double size = 0;
    for (int i = 0; i < data.size(); ++i) size += std::abs(residuals(i, j)) / data.size();
    // History would also smooth out sensor noise, so what a filter gains is taken off beforehand.
    // That is up to a factor of √2.
    const double negative = std::clamp(correlations[j], -0.5, 0.0);
    const double filtered = size * std::exp2(-2 * Square(negative));
    logarithms.push_back(std::log(std::hypot(filtered, floors[j])));
    if (size > 3 * floors[j] && negative < std::min(kNoisy, -kSignificant / std::sqrt(data.size())))
      ++noisy_states;
    if (std::abs(correlations[j]) < std::max(-kNoisy, kSignificant / std::sqrt(data.size())))
      continue;
    structure.incomplete |= size > floors[j] / 3;
    structure.crude |= size > floors[j] * kGoodEnoughWithoutHistory / kGoodEnough;
  }
  structure.noisy = noisy_states > 0;
  misfit = logarithms.empty() ? 0 : Mean(logarithms);
}

// Each of a few consecutive parts of the steps is predicted from the others. Leaving out single
// rows would not do, since their neighbours give them away.
Matrix HeldOutResiduals(const Model& model, const Transitions& data) {
  constexpr int kParts = 8;
  std::vector<int> parts(data.size());
  for (int i = 0; i < data.size(); ++i) parts[i] = i * kParts / data.size();
  const std::vector<Matrix> weights = WeightsWithout(model, data, parts);
  Matrix residuals(data.size(), data.x.cols());
  for (int part = 0; part < kParts; ++part) {
    const auto own = std::ranges::equal_range(parts, part);
    const auto first = static_cast<int>(own.begin() - parts.begin());
    const auto count = static_cast<int>(own.size());
    if (count == 0) continue;
    const Transitions some = data.Select({std::from_range, std::views::iota(first, first + count)});
    Copy(Residuals(model, some, weights[part]), residuals.Rows(first, count));
  }
  return residuals;
}

class Search {
 public:
  Search(Recordings recordings, const Model& model, const Freedom& freedom,
         const std::function<void()>& poll)
      : recordings_(recordings), model_(model), freedom_(freedom), poll_(poll) {}

  Clues CluesOf(const Trial& trial) const {
    const int stride = trial.structure.stride;
    const int latest = !freedom_.shift ? -1 : freedom_.is_log ? kMostLateLogging : 0;
    const bool exact =
        std::ranges::equal(ColumnSizes(trial.residuals), trial.floors, std::less_equal());
    if (exact) return {.control_row = trial.structure.shift};
    Clues clues = FindClues(recordings_, trial.pairing, trial.data, trial.residuals, trial.floors,
                            kGoodEnoughWithoutHistory / kGoodEnough,
                            freedom_.shift ? -kMostDelay * std::min(stride, 2) : 0, latest);
    if (!freedom_.history) clues.history_gain = 0;
    return clues;
  }

  // Moves to the best neighbour for as long as there is a better one. Shifts come first, since
  // history can stand in for a shift.
  const Trial& From(const Structure& start, const Structure& present) {
    constexpr int kMostMoves = 8;
    const Trial* best = &Try(start);
    for (int move = 0; move < kMostMoves; ++move) {
      const Trial* from = best;
      for (const Structure& neighbour : Neighbours(*from)) {
        if (best != from && best->structure.history == from->structure.history &&
            neighbour.history != from->structure.history)
          break;
        const Trial& trial = Try(neighbour);
        const bool is_later = neighbour.shift > std::max(0, from->structure.shift);
        if (trial.Cost(present, freedom_.is_log) < best->Cost(present, freedom_.is_log) &&
            !(is_later && IsFeedback(recordings_, trial.pairing)))
          best = &trial;
      }
      if (best == from) break;
    }
    return *best;
  }

  const Trial& Try(const Structure& structure) {
    for (const Trial& trial : tried_) {
      if (trial.structure.SameSteps(structure)) return trial;
    }
    Model small(model_.observations(), model_.controls(), {},
                {.features = freedom_.is_log ? 256 : 96,
                 .history = structure.history,
                 .evidence_rows = kRows,
                 .poll = poll_});
    const Pairing pairing{small.history(), structure.shift, structure.stride};
    Trial& trial = tried_.emplace_back(
        structure, pairing,
        Pair(recordings_, pairing, freedom_.is_log ? kRowsOfLogs : kRows, kRun));
    const Transitions& data = trial.data;
    if (data.size() < std::max(kLeastRows, 2 * pairing.history.Inputs().size())) return trial;
    small.Fit(data.x, data.u, data.next);
    trial.residuals = HeldOutResiduals(small, data);
    trial.Judge();
    return trial;
  }

 private:
  std::vector<Structure> Neighbours(const Trial& trial) const {
    if (!std::isfinite(trial.misfit)) return {};
    const Structure& now = trial.structure;
    const Clues clues = CluesOf(trial);
    const int width = model_.observations().size() + model_.controls().size();
    std::vector<Structure> all;
    const auto add = [&](int history, int shift) {
      const bool fits =
          history >= 0 && history <= kMostHistory && (history + 2) * width < kMaxDimensions;
      if ((history == now.history || (freedom_.history && fits)) &&
          (shift == now.shift || (freedom_.shift && (shift <= 0 || freedom_.is_log))))
        all.push_back({history, shift, now.stride});
    };
    add(now.history - 1, now.shift);
    add(now.history, 0);
    // An earlier control may only have stood in for a hidden state.
    if (now.shift < 0) add(now.history + 1, 0);
    // Under feedback, a model makes up for a control that was logged late, and the clue
    // then points elsewhere.
    if (freedom_.is_log && now.shift < kMostLateLogging)
      add(now.history, std::max(0, now.shift) + 1);
    if (clues.history_gain > kLeastClue || now.incomplete)
      add(now.history + 1, now.shift), add(now.history + 2, now.shift);
    if (clues.control_gain > kLeastClue) {
      // The telling control may be the latest that the model sees, or the earliest.
      const int row = clues.control_row;
      add(now.history, row);
      if (row < now.shift)
        add(now.history, std::min(row + now.history * now.stride, now.shift - 1));
      add(now.history + 1, std::max(row, std::min(row + now.stride, now.shift)));
      add(now.history - 1, row);
    }
    // A control that the memory holds already gives no clue.
    if (now.history > 0)
      add(now.history - 1, now.shift - now.stride), add(now.history, now.shift - now.stride);
    std::ranges::stable_partition(all,
                                  [&](const Structure& one) { return one.history == now.history; });
    return all;
  }

  Recordings recordings_;
  const Model& model_;
  Freedom freedom_;
  const std::function<void()>& poll_;
  std::list<Trial> tried_;
};

// Of a model that is already fitted.
Trial TrialOf(Recordings recordings, const Model& model, const Structure& structure) {
  Trial own{structure, Pairing::Of(model), Pair(recordings, Pairing::Of(model), kRows, kRun)};
  if (own.data.size() < kLeastRows) return own;
  own.residuals = Residuals(model, own.data, model.posterior().Mean());
  own.Judge();
  return own;
}

}  // namespace

bool SeesWholeState(Recordings recordings, const Model& model) {
  return !TrialOf(recordings, model, {}).structure.incomplete;
}

Structure FindStructure(Recordings recordings, const Model& model, const Structure& present,
                        const Freedom& freedom, const std::function<void()>& poll) {
  Trial own = TrialOf(recordings, model, present);
  if (own.data.size() < kLeastRows) {
    own.structure.reason = "There are too few steps to compare structures.";
    return own.structure;
  }
  Search search(recordings, model, freedom, poll);
  const Clues clues = search.CluesOf(own);
  const Structure plainest{freedom.history ? 0 : present.history, freedom.shift ? 0 : present.shift,
                           present.stride};
  const bool has_clue = std::max(clues.history_gain, clues.control_gain) >= kLeastClue ||
                        own.structure.noisy || (own.structure.incomplete && freedom.is_log);
  if (!has_clue) {
    // The reason for a structure that was found earlier still holds.
    own.structure.reason = !present.SameSteps(plainest) && !model.findings().reason.empty()
                               ? model.findings().reason
                               : "No earlier observation or control predicts the model's errors.";
    return own.structure;
  }

  const Trial* best = &search.From(present, present);
  // Where a state hardly moves from row to row, its changes are mostly noise or rounding.
  constexpr int kStepsToMove = 8, kLeastStride = 4;
  if (freedom.stride && (best->structure.history > 0 || best->structure.noisy)) {
    const int wanted = RowsToMove(recordings, model.observations()) / kStepsToMove;
    const int stride = wanted < kLeastStride ? 1 : std::min(wanted, kMostStride);
    const Trial& longer =
        search.From({best->structure.history, best->structure.shift, stride}, present);
    if (std::isfinite(longer.misfit) && (longer.structure.history > 0 || longer.structure.noisy))
      best = &longer;
  }
  Structure found = best->structure;
  // Held-out errors can drown the noise where the data is thin. The model's own errors show it too,
  // once there are too many rows for it to have fitted the noise.
  constexpr int kManyRows = 300;
  found.noisy |= found.SameSteps(present) && own.data.size() >= kManyRows &&
                 2 * own.noisy_states > own.data.x.cols();
  const double gain =
      search.Try({plainest.history, plainest.shift, found.stride}).misfit - best->misfit;
  found.reason = gain > 0 && std::isfinite(gain)
                     ? std::format(
                           "On rows that they left out, small models had {:.2g} times the "
                           "error without this history and shift of the control.",
                           std::exp(gain))
                     : "Small models with more history, or another shift of the control, were not "
                       "clearly better on rows that they left out.";
  if (found.noisy)
    found.reason += " Each step takes back part of the last one's error, as sensor noise does.";
  if (found.stride > 1 && freedom.stride)
    found.reason += " The states move little from row to row.";
  return found;
}

}  // namespace knr
