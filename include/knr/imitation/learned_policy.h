#pragma once

#include <filesystem>
#include <vector>

#include "knr/core/space.h"
#include "knr/features/network.h"

namespace knr {

// u = centre + scale·Σₖ weightₖ·networkₖ(φ(x)), brought into the space of controls. φ is the
// scaling of the inputs, or the features of a ridge policy, whose network is one linear layer.
class LearnedPolicy {
 public:
  struct Member {
    double weight;
    Network network;
  };

  // With no members yet.
  LearnedPolicy(FeaturePtr inputs, Space controls, Vector centre, Vector scale);

  int states() const { return inputs_->inputs(); }
  const Space& controls() const { return controls_; }
  const FeaturePtr& inputs() const { return inputs_; }
  const Vector& scale() const { return scale_; }
  const std::vector<Member>& members() const { return members_; }

  // Multiplies the weights so far by 1 − share, and adds a network with that share.
  void Mix(double share, const Network& network);
  // Divides the weights by their sum.
  void Normalize();
  // What the networks would have to give for these controls.
  Matrix Targets(ConstMatrixRef controls) const;

  // One row of `u` for each of `x`. Threads may share it, each with a scratch of its own, and it
  // allocates nothing once that has grown. Weights that sum to less than 1 leave the rest to
  // `other`.
  void Evaluate(ConstMatrixRef x, MatrixRef u, Scratch& scratch, ConstMatrixRef other = {}) const;
  // The same, with checks and scratch memory of its own.
  Matrix operator()(ConstMatrixRef x) const;

  // Custom features are saved by their name, and must be passed.
  void Save(const std::filesystem::path& path) const { Save().Save(path, "policy"); }
  static LearnedPolicy Load(const std::filesystem::path& path, const FeaturePtr& custom = {});
  Record Save() const;
  static LearnedPolicy Load(const Record& record, const FeaturePtr& custom = {});

 private:
  FeaturePtr inputs_;
  Space controls_;
  Vector centre_, scale_;
  std::vector<Member> members_;
};

}  // namespace knr
