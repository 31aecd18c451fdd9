#include "knr/core/random.h"

#include <cmath>

#include "knr/core/scalar.h"

namespace knr {
namespace {

constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

std::uint64_t Mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

std::uint64_t DeriveSeed(std::uint64_t seed, std::string_view purpose, std::uint64_t index) {
  std::uint64_t key = Mix(seed + kGoldenRatio);
  for (const char letter : purpose) key = Mix(key + static_cast<unsigned char>(letter));
  return Mix(key + kGoldenRatio * (index + 1));
}

std::uint64_t Random::Bits() { return Mix(counter_ += kGoldenRatio); }

double Random::Uniform(double lower, double upper) {
  const double unit = (static_cast<double>(Bits() >> 12) + 0.5) * 0x1p-52;
  return lower + (upper - lower) * unit;
}

int Random::Index(int count) { return static_cast<int>(Uniform() * count); }

double Random::Normal() {
  const double radius = std::sqrt(-2 * std::log(Uniform()));
  return radius * std::cos(Uniform(0, 2 * kPi));
}

Matrix Random::Normal(int rows, int cols, double deviation) {
  Matrix draws(rows, cols);
  for (double& draw : draws.mutable_values()) draw = deviation * Normal();
  return draws;
}

}  // namespace knr
