#include "proposal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels.h"
#include "knr/core/random.h"

namespace knr {

Proposal::Proposal(const Space& space, int samples, int horizon)
    : space_(space), rest_(space.Rest()), styles_(TilesFor(samples)) {
  constexpr int kTimescales = 5, kRestartEvery = 8;
  for (int k = 0; k < std::ssize(styles_) * kTileSize; ++k) {
    Style& style = styles_[k / kTileSize];
    const auto set = [lane = k % kTileSize](Tile& tile, double value) {
      tile[lane] = static_cast<float>(value);
    };
    // Multiples of an irrational number spread evenly over [0, 1), however few there are.
    const double position = std::fmod(k * 0.6180339887498949, 1.0);
    const double length = std::fmod(k * 0.4142135623730950, 1.0);
    const bool restart = k % kRestartEvery == kRestartEvery - 1;
    const bool windowed = k % 2 == 0;
    const int timescale = k % kTimescales;
    const double correlation =
        timescale == kTimescales - 1 ? 1 : 1 - std::pow(horizon, -timescale / (kTimescales - 2.0));
    const double stretch = std::pow(horizon, 0.5 * timescale / (kTimescales - 1.0));
    set(style.position, restart ? position * 0.4 : windowed ? position * 0.6 : position);
    set(style.correlation, correlation);
    set(style.innovation, std::sqrt(1 - correlation * correlation));
    set(style.restart, restart ? 1 : 0);
    set(style.window,
        windowed ? std::round(std::pow(horizon, length)) : std::numeric_limits<int>::max());
    set(style.switching, 1 / stretch);
    set(style.mutation, restart || windowed ? 1 : std::pow(stretch / horizon, position));
  }
}

void Proposal::Succeeded(int candidate) {
  // The best size should lie in the middle of the range.
  Narrow(styles_[candidate / kTileSize].position[candidate % kTileSize] - 0.5);
}

void Proposal::Narrow(double by) { depth_ = std::clamp(depth_ + by, kLeastDepth, kMostDepth); }

void Proposal::Sample(ConstMatrixRef plan, ConstMatrixRef spread, std::uint64_t key, int tile,
                      Tile* controls, Scratch& scratch) const {
  constexpr double kMostScale = 2;
  const Style& style = styles_[tile];
  key = DeriveSeed(key, "", tile);
  Draw draw;
  // Restarts keep to large sizes. Windows favour the early steps, which are applied first.
  draw.scale = kMostScale * exp(style.position * Select(style.restart > 0, -kLeastDepth, -depth_));
  ActiveKernels().uniform_noise(~key, 1, &draw.first);
  draw.first = Floor(Square(draw.first) * Max(plan.rows + 1 - style.window, 0));
  draw.last = draw.first + style.window - 1;

  if (std::ssize(space_.levels) < plan.cols)
    ActiveKernels().bell_noise(key, plan.rows * plan.cols, controls);
  for (int j = 0; j < plan.cols; ++j) {
    const auto finite = space_.levels.find(j);
    if (finite == space_.levels.end()) {
      internal::Vectorized([&] { SampleContinuous(style, draw, plan, spread, j, controls); });
      continue;
    }
    Scratch::Frame frame(scratch);
    Tile* uniform = frame.Take<Tile>(std::ptrdiff_t{2} * plan.rows).data();
    ActiveKernels().uniform_noise(DeriveSeed(key, "", j), 2 * plan.rows, uniform);
    internal::Vectorized(
        [&] { SampleFinite(style, draw, plan, j, finite->second, uniform, controls); });
  }
}

void Proposal::SampleContinuous(const Style& style, const Draw& draw, ConstMatrixRef plan,
                                ConstMatrixRef spread, int j, Tile* controls) const {
  double largest = 0;
  for (int t = 0; t < plan.rows; ++t) largest = std::max(largest, std::abs(plan(t, j)));
  const double reach = space_.Reach(j, largest);
  Tile noise = controls[j];
  for (int t = 0; t < plan.rows; ++t) {
    Tile& control = controls[t * plan.cols + j];
    const auto step = static_cast<float>(t), centre = static_cast<float>(plan(t, j));
    const auto to_rest = static_cast<float>(rest_[j] - plan(t, j));
    const auto width = static_cast<float>(reach * spread(t, j));
    const auto perturbed = [&](int k) {
      // By a mask, since compilers vectorise no choice between products of floats.
      const int inside = (draw.first[k] - step) * (draw.last[k] - step) <= 0 ? -1 : 0;
      const auto change = std::bit_cast<std::int32_t>(width * draw.scale[k] * noise[k]);
      return centre + to_rest * style.restart[k] + std::bit_cast<float>(inside & change);
    };
    if (t > 0) {
      noise = internal::EachLane([&](int k) {
        return style.correlation[k] * noise[k] + style.innovation[k] * control[k];
      });
    }
    control = Clamp(internal::EachLane(perturbed), space_.lower[j], space_.upper[j]);
  }
}

void Proposal::SampleFinite(const Style& style, const Draw& draw, ConstMatrixRef plan, int j,
                            const Vector& levels, const Tile* uniform, Tile* controls) {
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
    controls[t * plan.cols + j] =
        Select(held < kFollowPlan && draw.first <= t && draw.last >= t, held, plan(t, j));
  }
}

}  // namespace knr
