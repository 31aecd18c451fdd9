#pragma once

#include "knr/experiment/episodes.h"
#include "page.h"
#include "player.h"

namespace knr {

// What reports keep of a run's episodes, in bounded memory.
class RunHistory {
 public:
  explicit RunHistory(const Task& task) : task_(task) {}

  void Add(const Episode& episode);

  const Episode& first() const { return first_; }
  const Episode& last() const { return last_; }
  const std::vector<bool>& successes() const { return successes_; }
  // For each episode, after how many steps the system was outside its limits.
  const Vector& violations() const { return violations_; }
  const std::set<std::array<double, 2>>& visited() const { return visited_; }

 private:
  const Task& task_;
  Episode first_, last_;
  std::vector<bool> successes_;
  Vector violations_;
  std::set<std::array<double, 2>> visited_;
};

// `agent` is null if the controller is not an Agent.
Page RunReport(const Settings& config, const Task& task, const Agent* agent,
               const RegretCurve& curve, const RunHistory& history);

}  // namespace knr
