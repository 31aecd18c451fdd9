#pragma once

#include <string>
#include <vector>

#include "knr/core/fields.h"
#include "knr/model/history.h"

namespace knr {

// Which columns of a log mean what. The lists are comma-separated names.
struct LogOptions {
  std::string state = {}, control = {}, angles = {}, degrees = {}, time = {}, group = {};
  int control_shift = 0;

  void List(Fields& fields);
  // Each throws if the lists do not fit together.
  Space Observations() const;
  Space Controls() const;
  // Converts the columns that are in degrees, in a table that begins with the state's.
  void ToRadians(MatrixRef table) const;
};

// The usable transitions of some logs, in order.
struct Transitions {
  Matrix x, u, next;         // u holds the control, then the memory
  std::vector<int> ahead;    // for each row, how many rows from it on are consecutive steps
  std::int64_t dropped = 0;  // for an empty or NaN cell
  std::int64_t splits = 0;   // at a gap or a restart of the clock, or at a new group
};

// Throws if a column that was named as radians seems to hold degrees.
void RequireRadians(const Transitions& data, const LogOptions& options);

// The first row whose step is far larger than nearly all others and than the one before, as a
// reset between two episodes is; or −1.
int FirstJump(const Transitions& data, const Space& states);

// Logs, one file a trajectory unless a column splits it. All must have one rate.
class Logs {
 public:
  Logs(const std::vector<std::string>& files, const LogOptions& options);

  // Pairs the step from row t to row t + 1 with the control of row t + shift.
  Transitions Pair(int shift, const History& history) const;
  // The usual time step; 0 if no log has a column of times.
  double time_step() const { return time_step_; }

 private:
  int states_, controls_;
  std::vector<Matrix> tables_;  // the states, the controls, the group and the time; NaN if absent
  double time_step_ = 0;
  bool timed_;  // whether the times split trajectories
};

}  // namespace knr
