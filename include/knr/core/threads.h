#pragma once

#include <algorithm>
#include <functional>
#include <memory>

namespace knr {

// A number of threads, for all parallel loops inside the work that it is given; 0 means one a core.
// The work itself runs on the calling thread.
class Threads {
 public:
  explicit Threads(int count);
  void Run(const std::function<void()>& work) const;

 private:
  struct Arena;
  std::shared_ptr<Arena> arena_;
};

inline void WithThreads(int count, const std::function<void()>& work) { Threads(count).Run(work); }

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

// Cuts `count` items into pieces of `size`, and calls body(first, count) for each.
template <typename Body>
void ParallelPieces(int count, int size, const Body& body) {
  ParallelFor((count + size - 1) / size,
              [&](int i, int) { body(i * size, std::min(size, count - i * size)); });
}

// ParallelFor if `parallel`, and else in order on the calling thread.
template <typename Body>
void ParallelForIf(bool parallel, int count, const Body& body) {
  if (parallel) return ParallelFor(count, body);
  for (int i = 0; i < count; ++i) body(i, 0);
}

}  // namespace knr
