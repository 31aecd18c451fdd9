#pragma once

#include <cstddef>

#include "knr/core/matrix.h"
#include "knr/core/tile.h"

namespace knr {

// How a Dynamics, Cost or FeatureMap wants to be called in rollouts.
enum class Batching {
  kTiles,  // a tile at a time, from any thread
  // For a Cost that does not depend on the time: all samples and all steps as one batch, on the
  // thread that called the planner. For anything else it is kWhole.
  kRollout,
  kWhole,  // all samples at once, a step at a time, on the thread that called the planner
};

inline Batching Stricter(Batching a, Batching b) { return std::max(a, b); }

inline int TilesFor(int samples) { return (samples + kTileSize - 1) / kTileSize; }

// A vector for each of `samples` samples, in single precision. Entry i of the samples in tile t is
// `tile(t)[i]`. The lanes past the last sample may be read and written, and mean nothing.
template <typename T>
struct BasicBatch {
  T* data = nullptr;
  std::ptrdiff_t stride = 0;  // from one tile's first entry to the next one's
  int samples = 0;

  int tiles() const { return TilesFor(samples); }
  T* tile(int t) const { return data + t * stride; }
  decltype(auto) operator()(int entry, int sample) const {
    return tile(sample / kTileSize)[entry][sample % kTileSize];
  }
  // The same samples, without their first `entries` entries.
  BasicBatch Skip(int entries) const { return {data + entries, stride, samples}; }
  operator BasicBatch<const T>() const { return {data, stride, samples}; }
};

using Batch = BasicBatch<Tile>;
using ConstBatch = BasicBatch<const Tile>;

inline void Copy(ConstBatch from, int entries, Batch to) {
  for (int t = 0; t < from.tiles(); ++t) std::copy_n(from.tile(t), entries, to.tile(t));
}
inline void Fill(Batch batch, int entries, double value) {
  for (int t = 0; t < batch.tiles(); ++t) std::fill_n(batch.tile(t), entries, Tile(value));
}
inline void ReadSample(ConstBatch batch, int sample, VectorRef values) {
  for (int i = 0; i < std::ssize(values); ++i) values[i] = batch(i, sample);
}
inline void WriteSample(ConstVectorRef values, int sample, Batch batch) {
  for (int i = 0; i < std::ssize(values); ++i) batch(i, sample) = static_cast<float>(values[i]);
}
// Writes the lanes of tile t that are samples into `values`, which has one entry a sample.
inline void Widen(const Tile& tile, int t, VectorRef values) {
  const VectorRef rest = values.subspan(static_cast<size_t>(t) * kTileSize);
  std::copy_n(tile.lanes, std::min<size_t>(kTileSize, rest.size()), rest.begin());
}

}  // namespace knr
