#pragma once

#include "transitions.h"

// Linear tests on a model's residuals. Each is quick, and points to a structure that is worth a
// try.
namespace knr {

// The root mean square of each column.
Vector ColumnSizes(ConstMatrixRef m);

// The correlation of each state's residual with that of the step before. Sensor noise makes it
// negative, down to −½: what one step is surprised by, the next takes back.
Vector Autocorrelations(const Transitions& data, const Matrix& residuals);

// Gains are means over the states of the logarithm of the factor by which a residual shrinks, less
// what chance would give. A residual below its entry of `floors` counts as that large; for the
// history, those are multiplied by `history_factor`.
struct Clues {
  double history_gain = 0;  // from two more changes of the observation
  double control_gain = 0;  // from the most telling other row's control
  int control_row = 0;      // that row, counted from the step's own
};
Clues FindClues(Recordings recordings, const Pairing& pairing, const Transitions& data,
                const Matrix& residuals, const Vector& floors, double history_factor,
                int earliest_row, int latest_row);

// Whether the control at pairing.shift predicts a step only because it reacts to where the step
// ended. Feedback pushes against an error, so its sign is opposite to that of the control's effect.
bool IsFeedback(Recordings recordings, const Pairing& pairing);

// If the recordings, one after the other, go through one motion again and again, as on a test
// bench: its period in rows. Otherwise all of their rows.
std::int64_t Period(Recordings recordings);

// About how many rows the fastest state takes to move by half its deviation.
int RowsToMove(Recordings recordings, const Space& space);

}  // namespace knr
