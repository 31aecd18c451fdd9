#pragma once

#include <filesystem>
#include <functional>

#include "core/stopwatch.h"
#include "knr/experiment/episodes.h"
#include "knr/io/files.h"

namespace knr {

// The durable record of a run. Each episode is appended to the two CSV files, and then committed by
// replacing checkpoint.knr, which holds their lengths and checksums. A checkpoint so costs the same
// however long the run is. It holds no agent: replaying the controls rebuilds that exactly.
class Journal {
 public:
  // Opens the folder's record, or starts one. Throws, and changes nothing, if it is damaged or
  // comes from another instruction set or other `sources`. What was written but not committed is
  // dropped. If another version of knr wrote the record, or the run cannot be replayed, going on
  // would give other numbers. Then the record moves into a folder of its own, and a new one starts.
  Journal(const std::filesystem::path& folder, const Problem& problem, Settings sources,
          bool can_replay = true);

  // Where the earlier record went; empty if there was none.
  const std::filesystem::path& set_aside() const { return set_aside_; }
  // Calls visit(result, controls) for each committed episode, and returns their results.
  RegretCurve Replay(const std::function<void(const EpisodeResult&, ConstMatrixRef)>& visit) const;
  // It waits for the disk once a second, and at the last episode.
  void Commit(const EpisodeResult& result, const Episode& episode, bool last = false);

 private:
  void Resume(bool can_replay);

  std::filesystem::path folder_, set_aside_;
  int controls_;
  Settings sources_;
  GrowingFile episodes_, trajectories_;
  Stopwatch since_disk_;
};

}  // namespace knr
