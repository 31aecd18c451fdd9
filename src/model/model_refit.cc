// A fit by evidence, which leaves out the wild values among the transitions.
#include "glitches.h"
#include "regression.h"

namespace knr {
namespace {

// Rows that are being fitted, with their next states.
struct Table {
  Matrix z, targets, weights, next;

  TrainingRows rows() const { return {z, targets, weights}; }
  void Drop(const Glitches& glitches) {
    std::vector<int> kept;
    for (int i = 0; i < z.rows(); ++i) {
      if (glitches.spoiled[i] == 0) kept.push_back(i);
    }
    for (Matrix* part : {&z, &targets, &weights, &next}) *part = SelectRows(*part, kept);
  }
};

Matrix Stacked(ConstMatrixRef top, ConstMatrixRef bottom) {
  Matrix both(top.rows + bottom.rows, std::max(top.cols, bottom.cols));
  Copy(top, both);
  Copy(bottom, both.Rows(top.rows, bottom.rows));
  return both;
}

}  // namespace

void Model::RefitWith(const TrainingRows& more) {
  // One glitch can hide a smaller one, so the search is repeated after each refit.
  constexpr int kMostRounds = 4;
  // The search copies all rows. A network's are fitted again and again, and an agent has already
  // screened each as it came, so a long record is spared that.
  constexpr int kMostSearchedAgain = 20'000;
  const TrainingRows kept = regression_->rows();
  const bool spared = trained() && more.z.rows == 0 && kept.z.rows > kMostSearchedAgain;
  if (fixed() || spared || kept.z.rows + more.z.rows == 0)
    return regression_->Refit(FitEffort::kEvidence, more);
  Table table{Stacked(kept.z, more.z),
              Stacked(kept.targets, more.targets),
              Stacked(kept.weights, more.weights),
              {}};
  table.next = NextStates(*this, table.rows());

  // Each fit starts from the features as they were, so a glitch leaves no trace in them.
  Regression before = std::move(*regression_);
  std::int64_t outliers = 0;
  try {
    Glitches found = FindFarValues(*this, table.z, table.next);
    for (int round = 1;; ++round) {
      if (found.count > 0) table.Drop(found);
      outliers += found.count;
      *regression_ = before.Emptied();
      regression_->Refit(FitEffort::kEvidence, table.rows());
      // A network's loss already makes little of large errors.
      if (round == kMostRounds || trained()) break;
      found = FindGlitches(*this, table.rows(), table.next, more.z.rows > 0);
      if (found.count == 0) break;
    }
  } catch (...) {
    *regression_ = std::move(before);
    throw;
  }
  if (outliers == 0) return;
  outliers_ += outliers;
  envelope_ = EnvelopeTracker(observations_);
  for (int i = 0; i < table.z.rows(); ++i) {
    envelope_.Add(table.z[i].first(states()), table.next[i], table.targets[i]);
  }
}

}  // namespace knr
