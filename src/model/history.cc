#include "knr/model/history.h"

#include "core/require.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

class Closed final : public Dynamics {
 public:
  Closed(DynamicsPtr inner, const History& history, const Vector& max_change)
      : Dynamics(inner->states() + history.size() + static_cast<int>(max_change.size()),
                 inner->controls() - history.size()),
        inner_(std::move(inner)),
        history_(history),
        max_change_(max_change) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const VectorRef inputs = frame.Take<double>(inner_->controls());
    Gather(x.data(), u.data(), inputs.data());
    inner_->Step(x.first(inner_->states()), inputs, next.first(inner_->states()), scratch);
    Remember(x.data(), inputs.data(), next.data());
  }

  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const Batch inputs = frame.TakeBatch(inner_->controls(), x.samples);
    for (int t = 0; t < x.tiles(); ++t) Gather(x.tile(t), u.tile(t), inputs.tile(t));
    inner_->StepBatch(x, inputs, next, scratch);
    for (int t = 0; t < x.tiles(); ++t) Remember(x.tile(t), inputs.tile(t), next.tile(t));
  }

  // Gather and Remember only copy and subtract, so each entry's slopes go the same way.
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override {
    const int n = inner_->states(), m = history_.controls(), memory = history_.size();
    Scratch::Frame frame(scratch);
    const VectorRef inputs = frame.Take<double>(inner_->controls());
    Gather(x.data(), u.data(), inputs.data());
    const MatrixRef inner = frame.TakeMatrix(n, n + inner_->controls());
    inner_->Linearize(x.first(n), inputs, inner, scratch);
    // A control that its rate limits follows the last one.
    const auto source = [&](int k) {
      const int last = n + memory + k;
      const bool limited = !max_change_.empty() && std::abs(u[k] - x[last]) > max_change_[k];
      return limited ? last : states() + k;
    };
    Fill(jacobian, 0);
    Copy(inner.Cols(0, n), jacobian);
    Copy(inner.Cols(n + m, memory), jacobian.Cols(n, memory));
    Copy(inner.Cols(n + m + memory, controls() - m), jacobian.Cols(states() + m, controls() - m));
    const int changes = history_.steps() * n;
    for (int k = 0; k < m; ++k) {
      Copy(inner.Cols(n + k, 1), jacobian.Cols(source(k), 1));
      if (memory > 0) jacobian(n + changes + k, source(k)) = 1;
      if (!max_change_.empty()) jacobian(n + memory + k, source(k)) = 1;
    }
    for (int i = 0; i < n && changes > 0; ++i)
      Copy(jacobian[i], jacobian[n + i]), jacobian(n + i, i) -= 1;
    for (int i = 2 * n; i < n + changes; ++i) jacobian(i, i - n) = 1;
    for (int i = n + changes + m; i < n + memory; ++i) jacobian(i, i - m) = 1;
  }

  Batching batching() const override { return inner_->batching(); }
  bool differentiable() const override { return inner_->differentiable(); }
  std::span<const int> angles() const override { return inner_->angles(); }

 private:
  template <typename T>
  void Gather(const T* x, const T* u, T* inputs) const {
    const int m = history_.controls();
    const T *memory = x + inner_->states(), *last = memory + history_.size();
    std::copy_n(u, m, inputs);
    for (int j = 0; j < std::ssize(max_change_); ++j) {
      inputs[j] = last[j] + Clamp(u[j] - last[j], -max_change_[j], max_change_[j]);
    }
    std::copy_n(memory, history_.size(), inputs + m);
    std::copy_n(u + m, controls() - m, inputs + m + history_.size());
  }

  template <typename T>
  void Remember(const T* x, const T* applied, T* next) const {
    const int n = inner_->states();
    history_.Advance(x + n, x, applied, static_cast<const T*>(next), next + n);
    std::copy_n(applied, max_change_.size(), next + n + history_.size());
  }

  DynamicsPtr inner_;
  History history_;
  Vector max_change_;
};

}  // namespace

History::History(Space observations, Space controls, int steps, int delay)
    : observations_(std::move(observations)),
      controls_(std::move(controls)),
      steps_(steps),
      delay_(delay) {
  observations_.Validate("observations");
  controls_.Validate("controls");
  const int width = observations_.size() + controls_.size();
  Require(steps == 0 || (steps > 0 && steps < kMaxDimensions / width),
          "model.history is {}; with {} states and controls it can be at most {}", steps, width,
          std::max(0, kMaxDimensions / width - 1));
  const int most = (kMaxDimensions - (steps + 1) * width) / std::max(1, controls_.size());
  Require(delay == 0 || (delay > 0 && delay <= most), "model.delay is {}; it can be at most {}",
          delay, std::max(0, most));
}

Space History::space() const {
  Space joined = Space::Unbounded(steps_ * observations_.size());
  for (int step = 0; step < length(); ++step) joined = JoinSpaces(joined, controls_);
  return joined;
}

Space History::Inputs() const { return JoinSpaces(JoinSpaces(observations_, controls_), space()); }

Vector History::Empty() const { return space().Rest(); }

DynamicsPtr History::Close(DynamicsPtr dynamics, const Vector& max_change) const {
  if (length() == 0 && max_change.empty()) return dynamics;
  return std::make_shared<Closed>(std::move(dynamics), *this, max_change);
}

}  // namespace knr
