#pragma once

#include <set>
#include <string>
#include <vector>

#include "identification/transitions.h"
#include "knr/core/fields.h"

namespace knr {

// Which columns of a log mean what. The lists are comma-separated names.
struct LogOptions {
  std::string state = {}, control = {}, angles = {}, degrees = {}, time = {}, group = {};
  std::optional<int> control_shift = std::nullopt;

  void List(Fields& fields);
  // Each throws if the lists do not fit together.
  Space Observations() const;
  Space Controls() const;
  // Converts the columns that are in degrees, in a table that begins with the state's.
  void ToRadians(MatrixRef table) const;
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

  // The stretches between the splits.
  const std::vector<Recording>& recordings() const { return recordings_; }
  // How often a gap or a restart of the clock, or a new group, split a file.
  std::int64_t splits() const { return splits_; }
  // How many steps touch an empty or NaN cell, under this shift of the control.
  std::int64_t Dropped(int shift) const;
  // The columns that were logged more slowly than the others, and were filled in.
  const std::set<std::string>& filled() const { return filled_; }
  // The usual time step; 0 if no log has a column of times.
  double time_step() const { return time_step_; }

 private:
  void Split(const Matrix& table, bool by_time);

  Space states_, controls_;
  std::vector<Recording> recordings_;
  std::int64_t splits_ = 0;
  std::set<std::string> filled_;
  double time_step_ = 0;
};

}  // namespace knr
