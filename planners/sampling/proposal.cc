#include "proposal.h"

#include <cmath>
#include <limits>

#include "knr/core/internal/kernels.h"
#include "knr/core/random.h"
#include "knr/core/tune.h"

namespace knr {

Proposal::Proposal(const Space& space, int samples, int horizon)
    : space_(space), rest_(space.Rest()), styles_(TilesFor(samples)) {
  const double kLeastScale = Tune("SLO", 0.02), kMostScale = Tune("SHI", 2);
  constexpr int kTimescales = 5;
  const int kRestartEvery = Tune("RESTART", 8);
  for (int k = 0; k < std::ssize(styles_) * kTileSize; ++k) {
    Style& style = styles_[k / kTileSize];
    const auto set = [lane = k % kTileSize](Tile& tile, double value) {
      tile[lane] = static_cast<float>(value);
    };
    const bool restart = k % kRestartEvery == kRestartEvery - 1;
    // Steps of the golden ratio spread evenly over [0, 1), however few candidates there are.
    const double position = std::fmod(k * 0.6180339887498949, 1.0);
    const int timescale = k % kTimescales;
    const double correlation =
        timescale == kTimescales - 1 ? 1 : 1 - std::pow(horizon, -timescale / (kTimescales - 2.0));
    const double stretch =
        std::pow(horizon, Tune("STRETCH", 0.75) * timescale / (kTimescales - 1.0));
    set(style.scale, kMostScale * std::pow(restart ? 0.25 : kLeastScale / kMostScale, position));
    set(style.correlation, correlation);
    set(style.innovation, std::sqrt(1 - correlation * correlation));
    set(style.restart, restart ? 1 : 0);
    set(style.switching, 1 / stretch);
    set(style.mutation, restart ? 1 : std::pow(stretch / horizon, position));
  }
}

void Proposal::Sample(ConstMatrixRef plan, ConstMatrixRef spread, std::uint64_t key, int tile,
                      Tile* controls, Scratch& scratch) const {
  key = DeriveSeed(key, "", tile);
  ActiveKernels().bell_noise(key, plan.rows * plan.cols, controls);
  for (int j = 0; j < plan.cols; ++j) {
    const auto finite = space_.levels.find(j);
    if (finite == space_.levels.end()) {
      SampleContinuous(styles_[tile], plan, spread, j, controls);
      continue;
    }
    Scratch::Frame frame(scratch);
    Tile* uniform = frame.Take<Tile>(std::ptrdiff_t{2} * plan.rows).data();
    ActiveKernels().uniform_noise(DeriveSeed(key, "", j), 2 * plan.rows, uniform);
    SampleFinite(styles_[tile], plan, j, finite->second, uniform, controls);
  }
}

void Proposal::SampleContinuous(const Style& style, ConstMatrixRef plan, ConstMatrixRef spread,
                                int j, Tile* controls) const {
  double largest = 0;
  for (int t = 0; t < plan.rows; ++t) largest = std::max(largest, std::abs(plan(t, j)));
  const double reach = space_.Reach(j, largest);
  Tile noise = controls[j];
  for (int t = 0; t < plan.rows; ++t) {
    Tile& control = controls[t * plan.cols + j];
    const auto centre = static_cast<float>(plan(t, j));
    const auto to_rest = static_cast<float>(rest_[j] - plan(t, j));
    const auto width = static_cast<float>(reach * spread(t, j));
    if (t > 0) noise = style.correlation * noise + style.innovation * control;
    control =
        Clamp(internal::EachLane([&](int k) {
                return centre + to_rest * style.restart[k] + width * style.scale[k] * noise[k];
              }),
              space_.lower[j], space_.upper[j]);
  }
}

void Proposal::SampleFinite(const Style& style, ConstMatrixRef plan, int j, const Vector& levels,
                            const Tile* uniform, Tile* controls) {
  constexpr double kFollowPlan = std::numeric_limits<double>::infinity();
  const Tile to_level = static_cast<double>(levels.size()) / style.mutation;
  Tile held(kFollowPlan);
  for (int t = 0; t < plan.rows; ++t, uniform += 2) {
    const Tile index = uniform[0] * to_level;
    Tile drawn(kFollowPlan);
    for (int l = static_cast<int>(levels.size()); l > 0; --l) {
      drawn = Select(index < l, levels[l - 1], drawn);
    }
    held = t == 0 ? drawn : Select(uniform[1] < style.switching, drawn, held);
    controls[t * plan.cols + j] = Select(held < kFollowPlan, held, plan(t, j));
  }
}

}  // namespace knr
