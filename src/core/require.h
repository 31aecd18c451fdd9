#pragma once

#include <cmath>
#include <cstddef>
#include <format>
#include <span>
#include <string_view>
#include <utility>

#include "knr/core/error.h"
#include "knr/core/limits.h"

namespace knr {

// Compiled once, which keeps the formatting out of every file that checks an argument.
[[noreturn]] void FailWith(std::string_view message, std::format_args args);

template <typename... Args>
[[noreturn]] void Fail(std::format_string<Args...> message, Args&&... args) {
  FailWith(message.get(), std::make_format_args(args...));
}

template <typename... Args>
void Require(bool condition, std::format_string<Args...> message, Args&&... args) {
  if (!condition) Fail(message, std::forward<Args>(args)...);
}

inline void RequireRoom(std::string_view what, double bytes) {
  Require(bytes <= kMaxDataBytes, "{} would need {:.1f} GiB; the limit is {} GiB", what,
          bytes / (1 << 30), kMaxDataBytes >> 30);
}

inline void RequireFinite(std::string_view name, std::span<const double> values, int size) {
  Require(std::ssize(values) == size, "{} has {} entries, not {}", name, values.size(), size);
  for (int i = 0; i < size; ++i) {
    Require(std::isfinite(values[i]), "{}[{}] is {}", name, i, values[i]);
  }
}

}  // namespace knr
