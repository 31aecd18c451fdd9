#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace knr {

// Makes room in an empty vector or string. Large ones get huge pages, since filling small ones
// takes the kernel several times as long as a copy does.
template <typename Container>
void Reserve(Container& container, size_t count) {
  constexpr size_t kHugePage = size_t{2} << 20;
  container.reserve(count);
  void* first = container.data();
  size_t bytes = count * sizeof(typename Container::value_type);
  if (std::align(kHugePage, kHugePage, first, bytes)) madvise(first, bytes, MADV_HUGEPAGE);
}

}  // namespace knr
