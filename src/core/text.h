#pragma once

#include <ranges>
#include <string>
#include <string_view>

namespace knr {

// The texts, with the separator between each two.
std::string Joined(const std::ranges::range auto& texts, std::string_view separator) {
  return texts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

}  // namespace knr
