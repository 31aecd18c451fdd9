#pragma once

#include <vector>

#include "basis.h"
#include "knr/model/model.h"

// A glitch is one observation that neither the step before it nor the step after it agrees with. An
// impact is no glitch, since the next step goes on from it.
namespace knr {

// The values that one entry usually takes.
struct UsualRange {
  double least = 0, most = 0;

  // The range of a column without its extremes, so that a few values cannot move it.
  static UsualRange Of(ConstMatrixRef column);
  // An entry that has never moved has no scale, so nothing is far from it.
  bool IsFar(double value) const { return most > least && Distance(value) > 10 * (most - least); }
  bool IsNear(double value) const { return Distance(value) <= most - least; }
  double Distance(double value) const { return std::max(least - value, value - most); }
};

// Holds steps against a posterior on the features of a model. It refers to both.
class StepJudge {
 public:
  // How many deviations make an error a surprise.
  static constexpr double kSurprise = 8;

  struct Miss {
    Vector predicted, size, deviation;  // of each state
    // The state whose error is largest in deviations, and that number.
    int worst = 0;
    double deviations = 0;
  };

  StepJudge(const Model& model, const Posterior& posterior)
      : model_(model), posterior_(posterior) {}

  // z is (x, u, memory).
  Miss Compare(ConstVectorRef z, ConstVectorRef next, bool within_bounds = true) const;
  // Whether the observation in `z`, which followed `earlier`, is a glitch: it is a surprise, and
  // `next` follows far better from what was predicted in its place.
  bool IsGlitch(ConstVectorRef earlier, ConstVectorRef z, ConstVectorRef next) const;

 private:
  const Model& model_;
  const Posterior& posterior_;
};

// Wild values among transitions. A row follows the one before it if it starts where that one ends.
struct Glitches {
  int count = 0;
  std::vector<char> spoiled;  // for each row, whether a wild value is in it or in its memory
};

// Those that are far outside the range of all others, which takes no model. A control counts too,
// if it had no unusual effect.
Glitches FindFarValues(const Model& model, ConstMatrixRef z, ConstMatrixRef next);

// Those that a model shows up, which was just fitted to these rows. The last step of a trajectory
// is judged only if the rows are `complete`, as a log's are. An agent's may be the start of
// something new.
Glitches FindGlitches(const Model& model, const TrainingRows& rows, ConstMatrixRef next,
                      bool complete);

// The next state of each row. Where the following row starts from it, the two are exactly equal.
Matrix NextStates(const Model& model, const TrainingRows& rows);

}  // namespace knr
