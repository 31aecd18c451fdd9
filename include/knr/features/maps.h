#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "knr/features/feature_map.h"

// The built-in feature maps, and the ways to compose maps.
namespace knr {

// Stationary kernels of r, the distance in lengthscales, with k = 1 at r = 0.
enum class Kernel {
  kGaussian,  // exp(−r²/2)
  kMatern12,  // exp(−r)
  kMatern32,  // (1 + √3 r) exp(−√3 r)
  kMatern52,  // (1 + √5 r + 5r²/3) exp(−√5 r)
};

// Draws `count` frequencies, one a row, from the kernel's spectrum at lengthscale 1. Their lengths
// are stratified and their directions orthogonal in blocks, which lowers the variance.
Matrix DrawFrequencies(Kernel kernel, int count, int inputs, std::uint64_t seed);

// Random Fourier features, √(2/D)·(cos ωᵢ·z, sin ωᵢ·z): φ(a)·φ(b) tends to k(a, b), and ‖φ‖ = 1.
// If D is odd, the last feature is the constant √(1/D).
FeaturePtr FourierFeatures(Kernel kernel, const Vector& lengthscales, int features,
                           std::uint64_t seed);
// The same from ⌊D/2⌋ given frequencies, which are divided by the lengthscales.
FeaturePtr FourierFeatures(Matrix frequencies, const Vector& lengthscales, int features);

// Nyström features: φ(a)·φ(b) = k(a, b) whenever a or b is a landmark. With every data point as a
// landmark, the model is the exact Gaussian process. A landmark is left out if the others explain
// all but `tolerance` of its variance.
FeaturePtr NystromFeatures(Kernel kernel, const Vector& lengthscales, const Matrix& landmarks,
                           double tolerance = 1e-12);
// The same for any positive definite kernel. It is saved by its name, as a custom map.
using KernelFunction = std::function<double(ConstVectorRef a, ConstVectorRef b)>;
FeaturePtr NystromFeatures(KernelFunction kernel, const Matrix& landmarks,
                           std::string name = "custom", double tolerance = 1e-12);

// z itself, and (1, z).
FeaturePtr IdentityFeatures(int inputs);
FeaturePtr LinearFeatures(int inputs);
// Every monomial of z up to the degree, the constant first.
FeaturePtr PolynomialFeatures(int inputs, int degree);
// The indicator of z's cell, with `cells[i]` equal cells between lower[i] and upper[i]. The outer
// cells take what lies beyond them, and the last input counts fastest.
FeaturePtr OneHotFeatures(const Vector& lower, const Vector& upper, const std::vector<int>& cells);

// (φ₁, φ₂, ...)
FeaturePtr Concatenate(const std::vector<FeaturePtr>& maps);
// Each feature times its factor, which scales its prior deviation.
FeaturePtr Scale(const FeaturePtr& map, const Vector& factors);
FeaturePtr Scale(const FeaturePtr& map, double factor);
// Every product aᵢ(z)·bⱼ(z), with j counting fastest. Put the larger map first.
FeaturePtr Product(const FeaturePtr& a, const FeaturePtr& b);
// outer(inner(z))
FeaturePtr Compose(const FeaturePtr& outer, const FeaturePtr& inner);
// φ(x) ⊗ (1, u), for a map of the state alone: a model that is affine in the controls.
FeaturePtr ControlAffine(const FeaturePtr& of_state, int controls);

// One input of an inner map, made from one entry v of z: (g(v) − centre)·scale, within ±limit.
struct InputColumn {
  enum class Function { kIdentity, kCosine, kSine, kIndicator };
  int source = 0;
  Function function = Function::kIdentity;
  double centre = 0;
  double scale = 1;
  double limit = 1e30;
  double level = 0;  // kIndicator is 1 at this value, and 0 elsewhere
};

// map(the columns of z): selects, standardises, and puts angles on the circle.
FeaturePtr OnColumns(const FeaturePtr& map, int inputs, std::vector<InputColumn> columns);
Matrix TransformColumns(const std::vector<InputColumn>& columns, ConstMatrixRef z);
// Columns as a table with one row each, for saved files.
Matrix SaveColumns(const std::vector<InputColumn>& columns);
std::vector<InputColumn> LoadColumns(const Matrix& table);

}  // namespace knr
