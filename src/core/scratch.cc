#include "knr/core/scratch.h"

namespace knr {

void Scratch::NextChunk(size_t lines) {
  constexpr size_t kLeastLines = 1024;
  if (used_ > 0) ++chunk_;
  used_ = 0;
  if (chunk_ == chunks_.size()) chunks_.emplace_back();
  // No frame holds any of this chunk, so it can be replaced by a larger one.
  if (chunks_[chunk_].size() < std::max(lines, kLeastLines)) {
    chunks_[chunk_] = std::vector<Line>(std::max(lines, kLeastLines));
  }
}

}  // namespace knr
