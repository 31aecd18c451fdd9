#include "console.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>

namespace knr {
namespace {

std::string Duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 3600) return std::format("{}:{:02}", whole / 60, whole % 60);
  return std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Advance(std::int64_t done, std::int64_t total, const std::string& note) {
  constexpr int kWidth = 24, kMostPlainLines = 100;
  const Clock::time_point now = Clock::now();
  if (first_ < 0) first_ = done, start_ = now;
  const auto since = [&](Clock::time_point then) {
    return std::chrono::duration<double>(now - then).count();
  };
  const bool due = done == total || (terminal_ ? since(shown_) > 0.05
                                               : total <= kMostPlainLines || since(shown_) > 1);
  if (!due || (!terminal_ && done == first_)) return;
  shown_ = now;
  const std::string left = done == first_
                               ? "-:--"
                               : Duration(since(start_) * static_cast<double>(total - done) /
                                          static_cast<double>(done - first_));
  std::string line = std::format("{}/{}  {} left  {}", done, total, left, note);
  if (terminal_) {
    // Cut short, since a line that wraps cannot be redrawn.
    const std::string filled(kWidth * done / std::max<std::int64_t>(total, 1), '#');
    line = std::format("\r\033[K[{:-<{}}] {:.52}", filled, kWidth, line);
  }
  std::fputs((terminal_ ? line : line + "\n").c_str(), stderr);
  showing_ = terminal_;
}

void ProgressBar::Clear() {
  if (showing_) std::fputs("\r\033[K", stderr);
  showing_ = false;
}

}  // namespace knr
