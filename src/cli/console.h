#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace knr {

// Progress on standard error: a bar with a time estimate on a terminal, and plain lines elsewhere.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  void Advance(std::int64_t done, std::int64_t total, const std::string& note);
  // Makes room for other output.
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool terminal_;
  bool showing_ = false;
  std::int64_t first_ = -1;  // what was done before this process began
  Clock::time_point start_, shown_;
};

}  // namespace knr
