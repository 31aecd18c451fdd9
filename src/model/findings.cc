#include "knr/model/findings.h"

#include "core/require.h"

namespace knr {

Record Findings::Save() const {
  Record record;
  if (reason.empty()) return record;
  record.Set("control_shift", control_shift);
  record.Set("process_noise", noise.process);
  record.Set("sensor_noise", noise.sensor);
  record.Set("free_run_errors", free_run_errors);
  record.Set("outliers", outliers);
  record.Set("reason", reason);
  record.Set("features", features);
  record.Set("features_reason", features_reason);
  return record;
}

Findings Findings::Load(const Record& record, int states) {
  if (!record.Has("reason")) return {};
  Findings found{record.GetInt("control_shift"),
                 {record.GetVector("process_noise"), record.GetVector("sensor_noise")},
                 record.GetMatrix("free_run_errors"),
                 record.GetInt("outliers"),
                 record.GetText("reason"),
                 record.GetText("features"),
                 record.GetText("features_reason")};
  if (!found.noise.sensor.empty()) {
    RequireFinite("the saved sensor noise", found.noise.sensor, states);
    RequireFinite("the saved process noise", found.noise.process, states);
  }
  Require(found.free_run_errors.rows() == 0 || found.free_run_errors.cols() == states,
          "the saved errors of free runs do not fit the states");
  Require(std::abs(found.control_shift) <= 1000, "the saved control shift is {}",
          found.control_shift);
  return found;
}

}  // namespace knr
