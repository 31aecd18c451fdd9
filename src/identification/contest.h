#pragma once

#include <optional>

#include "entrant.h"

namespace knr {

struct Winner {
  Entrant entrant;
  Matrix weights;
};

// Refines compact models of several kinds, on structures near `found`, and returns the one that
// does best in free runs on held-out rows; or none, if no score is clearly below `to_beat`.
std::optional<Winner> HoldContest(const Arena& arena, const Structure& found,
                                  const Freedom& freedom, double to_beat);

// The space with the limits that the recordings show: a state's largest or least value is one if
// the state keeps coming to rest on it.
Space WithLimits(Recordings recordings, Space space);

}  // namespace knr
