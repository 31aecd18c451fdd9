#pragma once

#include <cstdint>

namespace knr {

// Sizes past these are refused before anything is allocated.
inline constexpr int kMaxDimensions = 1024;  // states, or controls
inline constexpr int kMaxFeatures = 16384;
inline constexpr int kMaxNetworkParameters = 1 << 22;
inline constexpr int kMaxSamples = 1 << 20;
inline constexpr int kMaxHorizon = 100'000;
inline constexpr int kMaxSteps = 10'000'000;  // of an episode
inline constexpr int kMaxEpisodes = 1'000'000;
inline constexpr int kMaxThreads = 1024;
inline constexpr std::int64_t kMaxPlannerBytes = std::int64_t{2} << 30;
inline constexpr std::int64_t kMaxDataBytes = std::int64_t{2} << 30;  // of simulated trajectories

}  // namespace knr
