#pragma once

#include <string>
#include <variant>

#include "knr/core/fields.h"
#include "knr/core/matrix.h"

namespace knr {

// Something that a model or an agent has decided by itself.
struct Choice {
  std::string name;  // such as "features", "history" or "horizon"
  std::variant<Value, Vector> value;
  std::string reason;
  std::string option;  // the key that pins the value
};

}  // namespace knr
