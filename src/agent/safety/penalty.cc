#include "penalty.h"

#include "core/inner_cost.h"

namespace knr {
namespace {

constexpr double kSoftZone = 0.02;  // in units

class PenalizedCost final : public Cost {
 public:
  PenalizedCost(CostPtr inner, LimitList limits, Vector units, Matrix margins, int time,
                double weight)
      : Cost(std::max(inner->states(), limits.observations()),
             std::max(inner->controls(), limits.controls()),
             {inner->uses().next, true, inner->uses().termination}),
        inner_(std::move(inner)),
        limits_(std::move(limits)),
        units_(std::move(units)),
        margins_(std::move(margins)),
        time_(time),
        weight_(weight) {}

  double Running(const Transition& step, Scratch& scratch) const override {
    return inner_->Running(step, scratch) + Soft(step.x, step.u, step.time, {}, {}, scratch);
  }
  double Terminal(ConstVectorRef x, Scratch& scratch) const override {
    return inner_->Terminal(x, scratch) + Soft(x, {}, kLast, {}, {}, scratch);
  }
  double Survival(ConstVectorRef x, Scratch& scratch) const override {
    return inner_->Survival(x, scratch);
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    inner_->RunningBatch(step, costs, scratch);
    AddHard(step.x, step.u, step.time, costs, scratch);
  }
  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    inner_->uses().terminal ? inner_->TerminalBatch(x, costs, scratch) : Fill(costs, 0);
    AddHard(x, {}, kLast, costs, scratch);
  }
  void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const override {
    inner_->SurvivalBatch(x, probabilities, scratch);
  }

  void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                       Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    InnerCost(*this, *inner_)
        .Gradient(z, frame.Take<double>(inner_->inputs()), time, gradient, scratch);
    Soft(z, z.subspan(states()), time, gradient, {}, scratch);
  }
  void RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                      Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    InnerCost(*this, *inner_)
        .Hessian(z, frame.Take<double>(inner_->inputs()), time, hessian, scratch);
    Soft(z, z.subspan(states()), time, {}, hessian, scratch);
  }
  void TerminalGradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const override {
    const int n = inner_->states();
    Fill(gradient, 0);
    if (inner_->uses().terminal) inner_->TerminalGradient(x.first(n), gradient.first(n), scratch);
    Soft(x, {}, kLast, gradient, {}, scratch);
  }
  void TerminalHessian(ConstVectorRef x, MatrixRef hessian, Scratch& scratch) const override {
    const int n = inner_->states();
    Fill(hessian, 0);
    if (inner_->uses().terminal)
      inner_->TerminalHessian(x.first(n), hessian.Rows(0, n).Cols(0, n), scratch);
    Soft(x, {}, kLast, {}, hessian, scratch);
  }

  Batching batching() const override {
    return OverTime(Stricter(inner_->batching(), limits_.batching()));
  }

 private:
  static constexpr int kLast = std::numeric_limits<int>::max();

  // In units. It is positive inside the margin.
  template <typename T>
  T Violation(const T& value, int limit, int time) const {
    const int row = std::clamp(time - time_, 0, margins_.rows() - 1);
    return (value + margins_(row, limit)) * (1 / units_[limit]);
  }

  // The quadratic penalty. It adds its derivatives to those that are not empty.
  double Soft(ConstVectorRef x, ConstVectorRef u, int time, VectorRef gradient, MatrixRef hessian,
              Scratch& scratch) const {
    Scratch::Frame frame(scratch);
    const VectorRef values = limits_.Values(x, u, frame, scratch);
    const int n = limits_.observations(), inputs = n + (u.empty() ? 0 : limits_.controls());
    const auto place = [&](int j) { return j < n ? j : states() + j - n; };
    MatrixRef slopes;
    double sum = 0;
    for (int i = 0; i < std::ssize(values); ++i) {
      const double depth = Violation(values[i], i, time) + kSoftZone;
      if (depth <= 0) continue;
      sum += weight_ * Square(depth);
      if (gradient.empty() && hessian.rows == 0) continue;
      if (slopes.rows == 0) slopes = limits_.Slopes(x, u, frame, scratch);
      for (int j = 0; j < inputs; ++j) {
        const double slope = 2 * weight_ * slopes(i, j) / units_[i];
        if (!gradient.empty()) gradient[place(j)] += slope * depth;
        for (int k = 0; hessian.rows > 0 && k < inputs; ++k)
          hessian(place(j), place(k)) += slope * slopes(i, k) / units_[i];
      }
    }
    return sum;
  }

  void AddHard(ConstBatch x, ConstBatch u, int time, VectorRef costs, Scratch& scratch) const {
    constexpr double kOutweighsAll = 1e4;
    Scratch::Frame frame(scratch);
    const Batch values = limits_.Values(x, u, frame, scratch);
    const VectorRef penalties = frame.Take<double>(x.samples);
    for (int t = 0; t < x.tiles(); ++t) {
      Tile sum(0.0);
      // No plan can change the first state, so its bounds are left out.
      for (int i = time == time_ ? limits_.bounds() : 0; i < values.stride; ++i) {
        const Tile violation = Violation(values.tile(t)[i], i, time);
        sum += Square(Max(violation + kSoftZone, 0.0)) + kOutweighsAll * Max(violation, 0.0);
      }
      Widen(sum, t, penalties);
    }
    for (int k = 0; k < x.samples; ++k) costs[k] += weight_ * penalties[k];
  }

  CostPtr inner_;
  LimitList limits_;
  Vector units_;
  Matrix margins_;
  int time_;
  double weight_;
};

}  // namespace

double Penalty::See(ConstVectorRef x, ConstVectorRef u) {
  constexpr double kLeastUnit = 1e-9;
  Scratch scratch;
  Scratch::Frame frame(scratch);
  double least = 1;
  for (int i = 0; const double value : limits_.Values(x, u, frame, scratch)) {
    if (std::isfinite(value)) units_[i] = std::max(units_[i], std::abs(value));
    units_[i] = std::max(units_[i], kLeastUnit);
    least = std::min(least, -value / units_[i++]);
  }
  return least;
}

void Penalty::Weigh(double cost) {
  if (std::isfinite(cost)) scale_ = std::max(scale_, std::abs(cost));
}

void Penalty::Stiffen() { stiffness_ = std::min(4 * stiffness_, 1000.0); }
void Penalty::Relax() { stiffness_ = std::max(0.8 * stiffness_, 1.0); }

CostPtr Penalty::Add(CostPtr cost, Matrix margins, int time) const {
  // At the end of the soft zone, the penalty is then steeper than the cost usually is.
  constexpr double kWeight = 4 / kSoftZone;
  if (limits_.size() == 0) return cost;
  return std::make_shared<PenalizedCost>(std::move(cost), limits_, units_, std::move(margins), time,
                                         kWeight * stiffness_ * (scale_ > 0 ? scale_ : 1));
}

CostPtr Penalty::AddWithoutDoubt(CostPtr cost, int time) const {
  Matrix margins(AsRow(units_));
  for (double& margin : margins.mutable_values()) margin *= kSoftZone;
  return Add(std::move(cost), std::move(margins), time);
}

void Penalty::Restore(ConstVectorRef saved) {
  units_.assign_range(saved.first(units_.size()));
  scale_ = saved[units_.size()];
  stiffness_ = saved.back();
}

}  // namespace knr
