#pragma once

#include "transitions.h"

namespace knr {

// What a model must see to predict a system, beyond the present observation and control.
struct Structure {
  int history = 0;
  int shift = 0;  // in rows; negative if the control acts late
  int stride = 1;
  bool noisy = false;       // whether the sensors add noise that a filter would remove
  bool incomplete = false;  // whether the errors of single steps are still correlated
  bool crude = false;       // whether they are also large
  std::string reason = {};

  bool SameSteps(const Structure& other) const {
    return history == other.history && shift == other.shift && stride == other.stride;
  }
};

// Which parts may be changed.
struct Freedom {
  bool history = true, shift = true, stride = true;
  bool is_log = true;  // then the shift may be positive, and the search may take longer
};

// Whether the errors of a model's single steps are negligible or uncorrelated, as they are if it
// sees the whole state.
bool SeesWholeState(Recordings recordings, const Model& model);

// Logs and agents share this search. `model` was fitted under `present`. If nothing predicts its
// residuals the search ends there, within milliseconds. Otherwise it compares small models of other
// structures by their errors on rows that they leave out.
Structure FindStructure(Recordings recordings, const Model& model, const Structure& present,
                        const Freedom& freedom, const std::function<void()>& poll = nullptr);

}  // namespace knr
