#pragma once

#include "knr/features/feature_map.h"
#include "knr/model/history.h"

namespace knr {

// Features of about unit size, in groups. The weights of a group share one prior scale, which the
// data decides, so a group that explains nothing drops out.
struct Dictionary {
  FeaturePtr features;
  std::vector<int> groups;  // of each feature, from 0
};

// Each has a linear block. The other features are mostly of the recent inputs: x, u and the last
// change, which stand for a position, a force and a speed.
enum class DictionaryKind {
  kQuadratic,  // their products in pairs, and their signs
  kAffine,     // signs and sigmoids of one state each, so that controls act linearly
  kSmooth,     // broad sigmoids, in a few groups
  kRich,       // signs, products up to the third degree, and sigmoids of all widths
};

// At most `size` features for the rows z = (x, u, memory), unless the linear block is larger.
Dictionary MakeDictionary(DictionaryKind kind, const History& history, ConstMatrixRef z, int size,
                          std::uint64_t seed);

}  // namespace knr
