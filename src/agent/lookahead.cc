#include "knr/agent/lookahead.h"

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {

// Passes on what a derived class leaves as it is.
class WrappedCost : public Cost {
 public:
  WrappedCost(CostPtr inner, int states, Uses uses)
      : Cost(states, inner->controls(), uses), inner_(std::move(inner)) {}

  double Running(const Transition& step, Scratch& scratch) const override {
    return inner_->Running(step, scratch);
  }
  double Terminal(ConstVectorRef x, Scratch& scratch) const override {
    return inner_->Terminal(x, scratch);
  }
  double Survival(ConstVectorRef x, Scratch& scratch) const override {
    return inner_->Survival(x, scratch);
  }
  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    inner_->RunningBatch(step, costs, scratch);
  }
  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    inner_->uses().terminal ? inner_->TerminalBatch(x, costs, scratch) : Fill(costs, 0);
  }
  void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const override {
    inner_->SurvivalBatch(x, probabilities, scratch);
  }
  Batching batching() const override { return inner_->batching(); }

 protected:
  const Cost& inner() const { return *inner_; }

 private:
  CostPtr inner_;
};

class RepeatedCost final : public WrappedCost {
 public:
  RepeatedCost(const CostPtr& inner, int repeat, std::span<const int> angles)
      : WrappedCost(inner, inner->states(),
                    {true, inner->uses().terminal, inner->uses().termination}),
        repeat_(repeat),
        is_angle_(states()) {
    for (const int i : angles) {
      if (i < states()) is_angle_[i] = true;
    }
  }

  double Running(const Transition& step, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    VectorRef from = frame.Take<double>(states()), to = frame.Take<double>(states());
    Copy(step.x.first(states()), from);
    double sum = 0;
    for (int i = 0; i < repeat_; ++i, std::swap(from, to)) {
      Between(step.x.data(), step.next.data(), i + 1, to.data());
      sum += WrappedCost::Running({from, step.u, to, step.time * repeat_ + i}, scratch);
    }
    return sum;
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const int samples = step.x.samples;
    Batch from = frame.TakeBatch(states(), samples), to = frame.TakeBatch(states(), samples);
    const VectorRef part = frame.Take<double>(samples);
    Copy(step.x, states(), from);
    Fill(costs, 0);
    for (int i = 0; i < repeat_; ++i, std::swap(from, to)) {
      for (int t = 0; t < to.tiles(); ++t) {
        Between(step.x.tile(t), step.next.tile(t), i + 1, to.tile(t));
      }
      WrappedCost::RunningBatch({from, step.u, to, step.time * repeat_ + i}, part, scratch);
      for (int k = 0; k < samples; ++k) costs[k] += part[k];
    }
  }

  void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                       Scratch& scratch) const override {
    Fill(gradient, 0);
    EachStep(z, scratch,
             [&](int i, ConstVectorRef inputs, ConstMatrixRef map, Scratch::Frame& frame) {
               const VectorRef own = frame.Take<double>(map.rows);
               inner().RunningGradient(inputs, time * repeat_ + i, own, scratch);
               AddProduct(1, AsRow(own), map, AsMutableRow(gradient));
             });
  }

  void RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                      Scratch& scratch) const override {
    Fill(hessian, 0);
    EachStep(z, scratch,
             [&](int i, ConstVectorRef inputs, ConstMatrixRef map, Scratch::Frame& frame) {
               const MatrixRef own = frame.TakeMatrix(map.rows, map.rows),
                               half = frame.TakeMatrix(map.rows, map.cols);
               inner().RunningHessian(inputs, time * repeat_ + i, own, scratch);
               Fill(half, 0);
               AddProduct(1, own, map, half);
               AddTransposedProduct(1, map, half, hessian);
             });
  }

 private:
  // Calls visit(i, the inner cost's z at step i, its slopes by this cost's z, memory).
  void EachStep(ConstVectorRef z, Scratch& scratch, const auto& visit) const {
    const int n = states(), m = controls();
    for (int i = 0; i < repeat_; ++i) {
      Scratch::Frame frame(scratch);
      const VectorRef inputs = frame.Take<double>(inner().inputs());
      const MatrixRef map = frame.TakeMatrix(inner().inputs(), this->inputs());
      Fill(map, 0);
      Copy(z.subspan(n, m), inputs.subspan(n));
      for (int k = n; k < n + m; ++k) map(k, k) = 1;
      for (int end = 0; end < (inner().uses().next ? 2 : 1); ++end) {
        const int first = end * (n + m);
        const double share = static_cast<double>(i + end) / repeat_;
        Between(z.data(), z.data() + n + m, i + end, inputs.data() + first);
        for (int j = 0; j < n; ++j)
          map(first + j, j) = 1 - share, map(first + j, n + m + j) = share;
      }
      visit(i, inputs, map, frame);
    }
  }

  template <typename T>
  void Between(const T* x, const T* next, int steps, T* point) const {
    const double share = static_cast<double>(steps) / repeat_;
    for (int i = 0; i < states(); ++i) {
      point[i] = x[i] + share * (is_angle_[i] ? WrapAngle(next[i] - x[i]) : next[i] - x[i]);
    }
  }

  int repeat_;
  std::vector<bool> is_angle_;
};

class ValuedCost final : public WrappedCost {
 public:
  ValuedCost(const CostPtr& inner, FeaturePtr value)
      : WrappedCost(inner, std::max(inner->states(), value->inputs()),
                    {inner->uses().next, true, inner->uses().termination}),
        value_(std::move(value)) {}

  double Terminal(ConstVectorRef x, Scratch& scratch) const override {
    double value = 0;
    value_->Evaluate(AsRow(x.first(value_->inputs())), {&value, 1, 1}, scratch);
    return WrappedCost::Terminal(x, scratch) - value;
  }

  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    WrappedCost::TerminalBatch(x, costs, scratch);
    Scratch::Frame frame(scratch);
    const Batch values = frame.TakeBatch(1, x.samples);
    value_->EvaluateBatch(x, values, scratch);
    for (int k = 0; k < x.samples; ++k) costs[k] -= values(0, k);
  }

 private:
  FeaturePtr value_;
};

}  // namespace

CostPtr Repeated(CostPtr cost, int repeat, std::span<const int> angles) {
  if (repeat == 1 || !cost) return cost;
  return std::make_shared<RepeatedCost>(cost, repeat, angles);
}

Planner::Policy AsPolicy(FeaturePtr map) {
  if (!map) return nullptr;
  return [map = std::move(map)](ConstVectorRef x, VectorRef u, Scratch& scratch) {
    Require(std::ssize(x) >= map->inputs() && std::ssize(u) >= map->size(),
            "the policy has {} states and {} controls, but the plan has {} and {}", map->inputs(),
            map->size(), x.size(), u.size());
    map->Evaluate(AsRow(x.first(map->inputs())), AsMutableRow(u.first(map->size())), scratch);
  };
}

CostPtr WithTerminalValue(CostPtr cost, FeaturePtr value) {
  if (!value) return cost;
  return std::make_shared<ValuedCost>(cost, std::move(value));
}

}  // namespace knr
