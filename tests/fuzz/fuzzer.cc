// libFuzzer's entry, for the function of targets.h that KNR_FUZZ_TARGET names.
#include <cstdint>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  knr::KNR_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
