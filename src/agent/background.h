#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "knr/agent/learner.h"

namespace knr {

// Lets a learner learn on a thread of its own, and hands out followers of it (Learner::Follower).
// After a refit it hands out none, until the new model has predicted as well as the last one did.
class Background {
 public:
  explicit Background(Learner learner);

  void Add(const Transition& step);
  // A follower that has seen every step, if there is a new one. It never waits for a fit. An
  // exception that a fit threw comes out here.
  std::optional<Learner> TakeFollower();
  // Waits until every step is learned, and returns a copy of the learner.
  Learner Finished();

 private:
  struct Step {
    Vector x, u, next;
    double reward;
    bool terminated;
    Transition Get() const { return {x, u, next, 0, reward, terminated}; }
  };
  void Work(const std::stop_token& stop);
  bool MayHandOut();

  // Only the thread touches these, while it is busy.
  Learner learner_;
  WorldModelPtr in_use_, candidate_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Step> waiting_;
  std::vector<Step> unseen_;  // by the follower
  std::optional<Learner> follower_;
  std::exception_ptr error_;
  bool busy_ = false;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace knr
