#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "knr/core/batch.h"
#include "knr/core/matrix.h"

namespace knr {

// A stack of working memory, one for each thread. It keeps what it has grown to, so a repeated
// computation allocates only the first time.
//
//   Scratch::Frame frame(scratch);
//   VectorRef phi = frame.Take<double>(features);  // uninitialised; lives as long as `frame`
class alignas(64) Scratch {
 public:
  class Frame {
   public:
    explicit Frame(Scratch& scratch)
        : scratch_(scratch), chunk_(scratch.chunk_), used_(scratch.used_) {}
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() {
      scratch_.chunk_ = chunk_;
      scratch_.used_ = used_;
    }

    template <typename T>
    std::span<T> Take(std::ptrdiff_t count) {
      static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= sizeof(Line));
      T* data = static_cast<T*>(scratch_.Push(count * sizeof(T)));
      std::uninitialized_default_construct_n(data, count);
      return {data, static_cast<size_t>(count)};
    }
    MatrixRef TakeMatrix(int rows, int cols) {
      return {Take<double>(std::ptrdiff_t{rows} * cols).data(), rows, cols};
    }
    Batch TakeBatch(int entries, int samples) {
      return {Take<Tile>(std::ptrdiff_t{entries} * TilesFor(samples)).data(), entries, samples};
    }

   private:
    Scratch& scratch_;
    size_t chunk_;
    size_t used_;
  };

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  void* Push(size_t bytes) {
    const size_t lines = (bytes + sizeof(Line) - 1) / sizeof(Line);
    if (chunk_ == chunks_.size() || used_ + lines > chunks_[chunk_].size()) NextChunk(lines);
    used_ += lines;
    return chunks_[chunk_].data() + (used_ - lines);
  }
  void NextChunk(size_t lines);

  std::vector<std::vector<Line>> chunks_;
  size_t chunk_ = 0;  // the one in use
  size_t used_ = 0;   // lines of it
};

}  // namespace knr
