#include "knr/features/network.h"

#include "core/linalg.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "testing.h"

namespace knr {
namespace {

using Activation = Network::Activation;

Matrix Plain(const Network& network, Matrix x) {
  for (int layer = 0; layer < network.layers(); ++layer) {
    x = Times(x, Matrix(network.weights(layer)));
    for (int i = 0; i < x.rows(); ++i) {
      for (int j = 0; j < x.cols(); ++j) {
        double& value = x(i, j);
        if (!network.biases(layer).empty()) value += network.biases(layer)[j];
        if (layer + 1 == network.layers()) continue;
        value = network.activation() == Activation::kRelu ? std::max(value, 0.0) : std::tanh(value);
      }
    }
  }
  return x;
}

TEST(Network, AgreesWithThePlainVersionAndItsDifferences) {
  OnEachInstructionSet([] {
    for (const Activation activation : {Activation::kTanh, Activation::kRelu}) {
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
  EXPECT_LE(SquaredDistance(trained(1, 0.1).parameters(), start.parameters()), 0.01 + 1e-12);
}

TEST(Network, RefusesSizesThatMakeNoSense) {
  EXPECT_REFUSED(Network({3}, Activation::kTanh, true, 0), "0 layers");
  EXPECT_REFUSED(Network({3, 0, 1}, Activation::kTanh, true, 0), "positive");
  EXPECT_REFUSED(Network({100'000, 100'000}, Activation::kTanh, true, 0), "at most");
}

}  // namespace
}  // namespace knr
