#include "knr/features/network.h"

#include <ranges>

#include "core/linalg.h"
#include "features/tile_network.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "testing.h"

namespace knr {
namespace {

using Activation = Network::Activation;
constexpr std::array kActivations = {Activation::kTanh, Activation::kRelu,
                                     Activation::kNormalizedRelu, Activation::kSwish};

Matrix Plain(const Network& network, Matrix x) {
  for (int layer = 0; layer < network.layers(); ++layer) {
    x = Times(x, Matrix(network.weights(layer)));
    for (int i = 0; i < x.rows(); ++i) {
      double mean = 0, square = 0;
      for (int j = 0; j < x.cols(); ++j) {
        if (!network.biases(layer).empty()) x(i, j) += network.biases(layer)[j];
        mean += x(i, j) / x.cols(), square += Square(x(i, j)) / x.cols();
      }
      if (layer + 1 == network.layers()) continue;
      for (double& value : x[i]) {
        if (network.activation() == Activation::kNormalizedRelu)
          value = (value - mean) / std::sqrt(square - mean * mean + 1e-5);
        const double t = std::clamp(value / 3, -1.0, 1.0);
        value = network.activation() == Activation::kTanh    ? std::tanh(value)
                : network.activation() == Activation::kSwish ? value * (2 + 3 * t - t * t * t) / 4
                                                             : std::max(value, 0.0);
      }
    }
  }
  return x;
}

TEST(Network, AgreesWithThePlainVersionAndItsDifferences) {
  OnEachInstructionSet([] {
    for (const Activation activation : kActivations) {
      for (const int rows : {1, 7}) {
        Random random(rows);
        Network network({3, 11, 18, 2}, activation, rows == 1, 1);
        for (double& parameter : network.mutable_parameters()) parameter += 0.1 * random.Normal();
        const Matrix x = random.Normal(rows, 3), slopes = random.Normal(rows, 2);
        Scratch scratch;
        Scratch::Frame frame(scratch);
        const Network::Pass pass = network.Forward(x, 3, frame);
        EXPECT_LT(MaxDifference(pass[3], Plain(network, x)), 1e-12);
        Vector gradient(network.parameters().size());
        network.Backward(pass, slopes, gradient, scratch);
        const auto loss = [&](const Vector& parameters) {
          Network changed = network;
          Copy(parameters, changed.mutable_parameters());
          return Vector{Dot(Plain(changed, x).values(), slopes.values())};
        };
        EXPECT_LT(MaxDifference(gradient, Slopes(loss, network.parameters()).values()), 1e-7);
      }
    }
  });
}

// The widths leave every kind of remainder in the kernel's blocks and groups.
TEST(TileNetwork, AgreesWithDoublePrecision) {
  OnEachInstructionSet([] {
    for (const auto& [activation, biases] :
         std::views::cartesian_product(kActivations, std::array{false, true})) {
      Random random(1);
      Network network({5, 128, 83, 7, 2}, activation, biases, 1);
      for (double& parameter : network.mutable_parameters()) parameter += 0.1 * random.Normal();
      const Matrix x = random.Normal(kTileSize, 5), slopes = random.Normal(kTileSize, 2);
      Scratch scratch;
      Scratch::Frame frame(scratch);
      const Batch inputs = frame.TakeBatch(5, kTileSize), by_output = frame.TakeBatch(2, kTileSize);
      for (int k = 0; k < kTileSize; ++k)
        WriteSample(x[k], k, inputs), WriteSample(slopes[k], k, by_output);

      TileNetwork tiles(network);
      const TileNetwork::Pass pass = tiles.Forward(inputs.data, frame);
      const Matrix expected = Plain(network, x);
      std::array<Tile, 3> by_input;
      tiles.InputSlopes(pass, by_output.data, by_input, scratch);
      for (const int k : {0, 37, 63}) {
        EXPECT_NEAR(pass.outputs[1][k], expected(k, 1), 1e-4);
        const auto loss = [&](const Vector& z) {
          return Vector{Dot(Plain(network, Matrix(AsRow(z)))[0], slopes[k])};
        };
        const Vector wanted = Slopes(loss, Vector(std::from_range, x[k])).values();
        for (int j = 0; j < 3; ++j) EXPECT_NEAR(by_input[j][k], wanted[2 + j], 1e-3);
      }

      Vector gradient(network.parameters().size());
      network.Backward(network.Forward(x, 4, frame), slopes, gradient, scratch);
      LayerMatrices sums = tiles.parameters();
      tiles.Gradient(pass, by_output.data, sums, scratch);
      tiles.parameters() = sums;
      tiles.CopyTo(network);
      EXPECT_LT(MaxDifference(network.parameters(), gradient), 1e-3);
    }
  });
}

TEST(Train, FitsAFunctionWithTheSameBitsOnAnyThreads) {
  const Matrix x = Random(1).Normal(2000, 2);
  Matrix y(2000, 1);
  for (int i = 0; i < x.rows(); ++i) y(i, 0) = std::sin(x(i, 0)) * x(i, 1);
  const auto trained = [&](int threads, double trust_radius) {
    Network network({2, 64, 64, 1}, Activation::kTanh, true, 1);
    WithThreads(threads,
                [&] { Train(x, y, {.steps = 1500, .trust_radius = trust_radius}, network); });
    return network;
  };
  const Network one = trained(1, 0);
  EXPECT_LT(SquaredDistance(Plain(one, x).values(), y.values()) / 2000, 1e-3);
  EXPECT_EQ(one.parameters(), trained(3, 0).parameters());
  const Network start({2, 64, 64, 1}, Activation::kTanh, true, 1);
  EXPECT_LE(SquaredDistance(trained(1, 0.1).parameters(), start.parameters()), 0.01 + 1e-6);
}

TEST(Network, RefusesSizesThatMakeNoSense) {
  EXPECT_REFUSED(Network({3}, Activation::kTanh, true, 0), "0 layers");
  EXPECT_REFUSED(Network({3, 0, 1}, Activation::kTanh, true, 0), "positive");
  EXPECT_REFUSED(Network({100'000, 100'000}, Activation::kTanh, true, 0), "at most");
}

}  // namespace
}  // namespace knr
