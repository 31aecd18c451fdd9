#include "novelty.h"

#include <cmath>

#include "standardize.h"

namespace knr {

Novelty::Novelty(Space observations, std::uint64_t seed)
    : observations_(std::move(observations)), seed_(seed), states_(0, observations_.size()) {}

void Novelty::Add(ConstVectorRef x) {
  constexpr int kFeatures = 192;
  states_.AppendRow(x);
  if (states_.rows() < next_rescaling_) {
    if (posterior_) posterior_->AddRows((*features_)(Matrix(AsRow(x))), Matrix(1, 1));
    return;
  }
  next_rescaling_ += next_rescaling_ / 2;
  const std::vector<InputColumn> columns = StandardColumns(observations_, states_);
  const int n = static_cast<int>(columns.size());
  const FeaturePtr smooth =
      FourierFeatures(Kernel::kGaussian, Vector(n, 0.8 * std::sqrt(n)), kFeatures, seed_);
  // The linear block keeps growing where the kernel has saturated, and so leads outwards.
  features_ = OnColumns(Concatenate({Scale(LinearFeatures(n), 1 / std::sqrt(n)), smooth}),
                        observations_.size(), columns);
  posterior_.emplace(features_->size(), 1, Vector{1});
  posterior_->AddRows((*features_)(states_), Matrix(states_.rows(), 1));
}

std::optional<WeightedFeatures> Novelty::Draws(std::uint64_t seed) const {
  constexpr int kDraws = 4;
  if (!posterior_) return std::nullopt;
  Matrix weights = Random(seed).Normal(kDraws, features_->size(), 1 / std::sqrt(kDraws));
  posterior_->OffsetMean(weights);
  WeightedFeatures draws(features_, kDraws);
  draws.SetWeights(weights);
  return draws;
}

}  // namespace knr
