#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

namespace knr {

class Interrupted : public std::runtime_error {
 public:
  Interrupted()
      : std::runtime_error(
            "interrupted. What had finished is kept: `knr run` goes on with --resume, and a sweep "
            "when it is run again") {}
};

// How a command tells of its progress, and is told to stop. The calls never overlap.
struct Progress {
  std::function<void(std::int64_t done, std::int64_t total, const std::string& note)> advance =
      [](std::int64_t, std::int64_t, const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  const std::atomic<bool>* stop = nullptr;
  std::function<void()> poll = nullptr;  // may throw, to stop the work

  // Throws Interrupted once `stop` is set.
  void CheckStop() const {
    if (poll) poll();
    if (stop && stop->load(std::memory_order_relaxed)) throw Interrupted();
  }
};

}  // namespace knr
