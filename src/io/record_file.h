#pragma once

#include <string>
#include <string_view>

namespace knr {

// What a saved file holds, such as "model". It throws as Record::FromBytes does.
std::string SavedKind(std::string_view bytes, const std::string& name);

}  // namespace knr
