#include "dither.h"

namespace knr {

void Dither::Reset(std::uint64_t seed) {
  random_ = Random(seed);
  pulses_.assign(pulses_.size(), {});
}

void Dither::Add(VectorRef control, double room, int repeat) {
  constexpr double kMostSize = 0.2, kGrowth = 1.05, kNoRoom = 0.1, kAmpleRoom = 0.4;
  constexpr int kLengths = 4;
  // It grows for as long as the system keeps well away from its limits.
  const double share = std::clamp((room - kNoRoom) / (kAmpleRoom - kNoRoom), 0.0, 1.0);
  size = std::clamp(share == 1 ? size * kGrowth : size / kGrowth, kFirstSize, kMostSize);
  for (int k = 0; k < controls_.size(); ++k) {
    Pulse& pulse = pulses_[k];
    if (pulse.left == 0) {
      const int length = 1 << random_.Index(kLengths);
      // A long pulse moves the system further, so it is lower.
      const double height = random_.Uniform(0.5, 1) * share * size / std::pow(length, 0.25);
      pulse = {length * repeat, 2 * length * repeat, random_.Index(2) == 0 ? height : -height};
    }
    const double push = pulse.left-- > pulse.length ? pulse.height : -pulse.height;
    if (const auto finite = controls_.levels.find(k); finite == controls_.levels.end()) {
      control[k] += push * controls_.Reach(k, control[k]);
    } else if (random_.Uniform() < std::abs(push)) {
      control[k] = finite->second[random_.Index(static_cast<int>(finite->second.size()))];
    }
  }
}

}  // namespace knr
