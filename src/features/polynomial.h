#pragma once

#include "knr/features/feature_map.h"

namespace knr {

// A monomial is an earlier one times an input. The first of a list is 1.
struct Monomial {
  int parent;
  int input;
};
// Those of PolynomialFeatures, and of SquareFeatures.
std::vector<Monomial> ListMonomials(int inputs, int degree);
std::vector<Monomial> ListSquares(int inputs);

// 1, z and the square of each entry of z: a quadratic with no products, whose size is linear.
FeaturePtr SquareFeatures(int inputs);

// A whole quadratic while the inputs are few, and otherwise SquareFeatures.
FeaturePtr BowlFeatures(int inputs);

}  // namespace knr
