#pragma once

#include <string>
#include <utility>

namespace knr::mj {

// While one lives, it keeps the reason for the first MuJoCo step that fails on this thread. So the
// reason reaches an episode through any Dynamics that wraps a robot. Rollouts have none, and spend
// no time on messages.
class FailureWatch {
 public:
  FailureWatch() : outer_(std::exchange(current_, this)) {}
  FailureWatch(const FailureWatch&) = delete;
  FailureWatch& operator=(const FailureWatch&) = delete;
  ~FailureWatch() { current_ = outer_; }

  // Empty if no step has failed.
  const std::string& reason() const { return reason_; }

  // Calls `describe` for the reason, if anyone is waiting for one.
  static void Report(const auto& describe) {
    if (current_ && current_->reason_.empty()) current_->reason_ = describe();
  }

 private:
  static inline thread_local FailureWatch* current_ = nullptr;
  FailureWatch* outer_;
  std::string reason_;
};

}  // namespace knr::mj
