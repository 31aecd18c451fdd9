#pragma once

#include <functional>

namespace knr {

// Runs `work` with `threads` threads for all parallel loops inside it; 0 means one a core.
void WithThreads(int threads, const std::function<void()>& work);

// How many threads a ParallelFor started here may use.
int ThreadCount();

namespace internal {
void ParallelFor(int count, const std::function<void(int, int)>& body);
}

// Calls body(i, thread) for each i below `count`. `thread` is below ThreadCount(), and no two calls
// with the same one overlap, so it can index scratch memory.
template <typename Body>
void ParallelFor(int count, const Body& body) {
  internal::ParallelFor(count, std::cref(body));
}

}  // namespace knr
