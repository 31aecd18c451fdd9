#pragma once

#include <memory>
#include <vector>

#include "learned_world.h"

namespace knr {

// The first steps of a learner are taken on trust, since there is nothing yet to hold them against.
// This keeps them, and looks back over them once there are enough.
class FirstSteps {
 public:
  // `world` has not learned the step yet. Returns a world to take its place, with this step
  // learned, if the look back finds a wild value.
  std::shared_ptr<LearnedWorld> Add(const Experience& step, const LearnedWorld& world);
  // For a world that has learned from more than these steps.
  void Close() { closed_ = true, start_ = nullptr, steps_ = {}; }
  bool started() const { return start_ != nullptr; }

 private:
  std::shared_ptr<const LearnedWorld> start_;
  std::vector<Experience> steps_;
  bool closed_ = false;
};

}  // namespace knr
