#pragma once

#include <optional>
#include <vector>

#include "experience.h"
#include "knr/model/model.h"

namespace knr {

// Keeps glitches (model/glitches.h) from a learner. A step that ends in a surprise is held for one
// step, until the next shows whether the system went on from there.
class ObservationScreen {
 public:
  struct Verdict {
    std::vector<Experience> steps;  // those that may be learned now, in order
    int glitches = 0;
  };

  Verdict Add(Experience step, const Model& model);
  // At the end of an episode, when no next step will come.
  Verdict Flush(const Model& model);
  bool holds_a_step() const { return held_.has_value(); }

 private:
  std::optional<Experience> held_;
  // Whether the step before the held one was a real surprise. The model is then lost, and no judge.
  bool is_lost_ = false;
  int spoiled_ = 0;  // how many more steps have a glitch in their start or their memory
};

}  // namespace knr
