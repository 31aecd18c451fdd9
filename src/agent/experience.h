#pragma once

#include <optional>

#include "knr/model/history.h"
#include "knr/model/problem.h"

namespace knr {

// One step of the model, which is all the steps of the system under one held control.
struct Experience {
  Vector x, u, memory, next;
  Vector last_control = {};  // that of the step before
  double reward = 0;         // NaN if none was given
  bool terminated = false;
  int time = 0;  // in steps of the model; −1 if termination cut the step short

  // The inputs of a model: (x, u, memory).
  Vector Inputs() const { return Concatenated({x, u, memory}); }
  // Whether it can teach the dynamics. The first steps of an episode have a memory that is made up.
  bool IsWhole(const History& history) const { return time >= history.length(); }

  // As a row of a saved file: (x, u, memory, x', reward, terminated, time). The last control is
  // read back as u.
  Vector Row() const;
  static Experience FromRow(ConstVectorRef row, const History& history);
};

// The last steps of an episode. It joins the steps under a held control into one, and keeps the
// memory that a model with history needs.
class RecentSteps {
 public:
  RecentSteps(const Problem& problem, const History& history, int repeat);

  // Returns the step of the model that this one completes, if it does.
  std::optional<Experience> Add(const Transition& step);

  int time() const { return time_; }  // in steps of the model
  int system_time() const { return time_ * repeat_ + partial_steps_; }
  const Vector& memory() const { return memory_; }
  const Vector& last_control() const { return last_control_; }
  // The control that must be applied again; empty between two steps of the model.
  const Vector& held_control() const { return held_control_; }

 private:
  History history_;
  int repeat_;
  Vector memory_, last_control_, held_control_;
  int time_ = 0;
  Experience partial_;  // with the mean of the controls so far
  int partial_steps_ = 0;
};

}  // namespace knr
