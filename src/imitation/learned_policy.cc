#include "knr/imitation/learned_policy.h"

#include "core/require.h"

namespace knr {

LearnedPolicy::LearnedPolicy(FeaturePtr inputs, Space controls, Vector centre, Vector scale)
    : inputs_(std::move(inputs)),
      controls_(std::move(controls)),
      centre_(std::move(centre)),
      scale_(std::move(scale)) {
  if (!inputs_) Fail("inputs is null");
  controls_.Validate("controls");
  RequireFinite("centre", centre_, controls_.size());
  RequireFinite("scale", scale_, controls_.size());
}

void LearnedPolicy::Mix(double share, const Network& network) {
  Require(network.inputs() == inputs_->size() && network.outputs() == controls_.size(),
          "the network has {} inputs and {} outputs, not {} and {}", network.inputs(),
          network.outputs(), inputs_->size(), controls_.size());
  Require(share > 0 && share <= 1, "share is {}; it must be above 0 and at most 1", share);
  if (share == 1) members_.clear();
  for (Member& member : members_) member.weight *= 1 - share;
  members_.push_back({share, network});
}

void LearnedPolicy::Normalize() {
  double sum = 0;
  for (const Member& member : members_) sum += member.weight;
  for (Member& member : members_) member.weight /= sum;
}

Matrix LearnedPolicy::Targets(ConstMatrixRef controls) const {
  Matrix targets(controls);
  for (int i = 0; i < targets.rows(); ++i) {
    for (int j = 0; j < targets.cols(); ++j)
      targets(i, j) = scale_[j] > 0 ? (targets(i, j) - centre_[j]) / scale_[j] : 0;
  }
  return targets;
}

void LearnedPolicy::Evaluate(ConstMatrixRef x, MatrixRef u, Scratch& scratch,
                             ConstMatrixRef other) const {
  constexpr int kRowsAtOnce = 192;
  for (int first = 0; first < x.rows; first += kRowsAtOnce) {
    const MatrixRef sums = u.Rows(first, std::min(kRowsAtOnce, x.rows - first));
    Scratch::Frame frame(scratch);
    const MatrixRef phi = frame.TakeMatrix(sums.rows, inputs_->size());
    inputs_->Evaluate(x.Rows(first, sums.rows), phi, scratch);
    Fill(sums, 0);
    double total = 0;
    for (const auto& [weight, network] : members_) {
      Scratch::Frame inner(scratch);
      const ConstMatrixRef outputs = network.Evaluate(phi, inner);
      for (int i = 0; i < sums.rows; ++i) {
        for (int j = 0; j < u.cols; ++j) sums(i, j) += weight * outputs(i, j);
      }
      total += weight;
    }
    for (int i = 0; i < sums.rows; ++i) {
      for (int j = 0; j < u.cols; ++j) {
        sums(i, j) = total * centre_[j] + scale_[j] * sums(i, j);
        if (other.rows > 0) sums(i, j) += (1 - total) * other(first + i, j);
      }
      controls_.Project(sums[i]);
    }
  }
}

Matrix LearnedPolicy::operator()(ConstMatrixRef x) const {
  Require(x.cols == states(), "x has {} columns, not {}", x.cols, states());
  for (int i = 0; i < x.rows; ++i) RequireFinite("x", x[i], states());
  Matrix u(x.rows, controls_.size());
  Scratch scratch;
  Evaluate(x, u, scratch);
  return u;
}

Record LearnedPolicy::Save() const {
  Record record;
  record.Set("inputs", inputs_->Save());
  record.Set("controls", controls_);
  record.Set("centre", centre_);
  record.Set("scale", scale_);
  Vector weights;
  for (const auto& [weight, network] : members_) {
    record.Set(std::format("members.{}", weights.size()), network.Save());
    weights.push_back(weight);
  }
  record.Set("weights", weights);
  return record;
}

LearnedPolicy LearnedPolicy::Load(const Record& record, const FeaturePtr& custom) {
  LearnedPolicy policy(LoadFeatures(record.GetChild("inputs"), {custom}),
                       record.GetSpace("controls"), record.GetVector("centre"),
                       record.GetVector("scale"));
  const Vector& weights = record.GetVector("weights");
  for (size_t k = 0; k < weights.size(); ++k) {
    policy.Mix(0.5, Network::Load(record.GetChild(std::format("members.{}", k))));
  }
  for (size_t k = 0; k < weights.size(); ++k) policy.members_[k].weight = weights[k];
  return policy;
}

LearnedPolicy LearnedPolicy::Load(const std::filesystem::path& path, const FeaturePtr& custom) {
  return Load(Record::Load(path, "policy"), custom);
}

}  // namespace knr
