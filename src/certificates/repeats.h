#pragma once

#include <deque>

#include "knr/certificates/certificate.h"

namespace knr {

// Trajectories, with those that record one and the same run joined into one. A bound that counted
// each copy or piece of a run as a start of its own would be too small.
//
// Two trajectories are of one run if the second repeats the first from one of its samples on, or
// begins where the first would go next. Independent trajectories also come close, by chance. So
// the tolerance is no more than rounding error, unless the distances show that copies with a larger
// error are present: many then have a match that is far closer than all the others.
class DistinctPaths {
 public:
  // `paths` must outlive this. Nothing is joined if `options.independent`.
  DistinctPaths(const std::vector<Path>& paths, const CertifyOptions& options);
  DistinctPaths(const DistinctPaths&) = delete;
  DistinctPaths& operator=(const DistinctPaths&) = delete;

  int size() const { return static_cast<int>(paths_.size()); }
  const Path& operator[](int i) const { return *paths_[i]; }
  // The index, among the given trajectories, of the one with which run i begins.
  int source(int i) const { return sources_[i]; }

 private:
  std::vector<const Path*> paths_;
  std::vector<int> sources_;
  std::deque<Path> joined_;
};

}  // namespace knr
