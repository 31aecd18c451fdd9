#include "knr/core/repeated.h"

namespace knr {
namespace {

class RepeatedDynamics final : public Dynamics {
 public:
  RepeatedDynamics(DynamicsPtr inner, int repeat)
      : Dynamics(inner->states(), inner->controls()), inner_(std::move(inner)), repeat_(repeat) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const VectorRef before = frame.Take<double>(states());
    for (int i = 0; i < repeat_; ++i) {
      Copy(i == 0 ? x : next, before);
      inner_->Step(before, u, next, scratch);
    }
  }

  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const Batch before = frame.TakeBatch(states(), x.samples);
    for (int i = 0; i < repeat_; ++i) {
      Copy(i == 0 ? x : next, states(), before);
      inner_->StepBatch(before, u, next, scratch);
    }
  }

  Batching batching() const override { return inner_->batching(); }
  bool differentiable() const override { return inner_->differentiable(); }
  std::span<const int> angles() const override { return inner_->angles(); }

 private:
  DynamicsPtr inner_;
  int repeat_;
};

}  // namespace

DynamicsPtr Repeated(DynamicsPtr dynamics, int repeat) {
  if (repeat == 1 || !dynamics) return dynamics;
  return std::make_shared<RepeatedDynamics>(std::move(dynamics), repeat);
}

}  // namespace knr
