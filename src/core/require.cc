#include "require.h"

namespace knr {

void FailWith(std::string_view message, std::format_args args) {
  throw Error(std::vformat(message, args));
}

}  // namespace knr
