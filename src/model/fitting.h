#pragma once

#include <algorithm>

#include "basis.h"
#include "knr/model/posterior.h"

namespace knr {

// Features are evaluated for this many rows at a time, so that memory does not grow with them.
inline constexpr int kBlockRows = 2048;

template <typename Visit>
void EachBlock(const FeatureMap& features, ConstMatrixRef z, const Visit& visit) {
  for (int first = 0; first < z.rows; first += kBlockRows) {
    Matrix phi(std::min(kBlockRows, z.rows - first), features.size());
    features(z.Rows(first, phi.rows()), phi);
    visit(first, std::move(phi));
  }
}

void AddWeighted(const FeatureMap& features, const TrainingRows& rows, Posterior& posterior,
                 const std::function<void()>& poll = nullptr);

// Fits the basis to the rows, and returns their posterior on it.
Posterior FitTo(const TrainingRows& rows, FitEffort effort, Basis& basis);

// Whether a fit leaves much of the targets unexplained, in a few large errors as at contacts.
bool HasRoughErrors(const Basis& basis, const Posterior& posterior, const TrainingRows& all);

// A network's error over the kernel's, on rows that neither was fitted to.
double NetworkError(const Basis& kernel, const TrainingRows& all);

}  // namespace knr
