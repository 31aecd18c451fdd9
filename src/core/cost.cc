#include "knr/core/cost.h"

#include "differences.h"
#include "require.h"

namespace knr {
namespace {

template <typename F>
void EachState(ConstBatch x, int states, VectorRef results, Scratch& scratch, const F& f) {
  Scratch::Frame frame(scratch);
  const VectorRef one = frame.Take<double>(states);
  for (int k = 0; k < x.samples; ++k) {
    ReadSample(x, k, one);
    results[k] = f(one);
  }
}

template <typename Gradient>
void DifferenceGradient(const Gradient& gradient, ConstVectorRef at, MatrixRef hessian,
                        Scratch& scratch) {
  Fill(hessian, 0);
  CentralDifferences(gradient, at, hessian.rows, kSecondDifferenceStep, scratch,
                     [&](int i, int j, double slope) {
                       hessian(i, j) += slope / 2;
                       hessian(j, i) += slope / 2;
                     });
}

}  // namespace

Cost::Cost(int states, int controls, Uses uses)
    : states_(states), controls_(controls), uses_(uses) {
  Require(states >= 0 && controls >= 0, "a cost cannot have {} states and {} controls", states,
          controls);
}

void Cost::RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const VectorRef x = frame.Take<double>(states_);
  const VectorRef u = frame.Take<double>(controls_);
  const VectorRef next = frame.Take<double>(uses_.next ? states_ : 0);
  for (int k = 0; k < step.x.samples; ++k) {
    ReadSample(step.x, k, x);
    ReadSample(step.u, k, u);
    ReadSample(step.next, k, next);
    costs[k] = Running({x, u, next, step.time}, scratch);
  }
}

void Cost::TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const {
  EachState(x, states_, costs, scratch, [&](ConstVectorRef one) { return Terminal(one, scratch); });
}

void Cost::SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const {
  EachState(x, states_, probabilities, scratch,
            [&](ConstVectorRef one) { return Survival(one, scratch); });
}

void Cost::RunningGradient(ConstVectorRef z, int time, VectorRef gradient, Scratch& scratch) const {
  const auto running = [&](ConstVectorRef at, VectorRef cost) {
    cost[0] = Running(
        {at.first(states_), at.subspan(states_, controls_), at.subspan(states_ + controls_), time},
        scratch);
  };
  CentralDifferences(running, z, 1, kDifferenceStep, scratch,
                     [&](int, int j, double slope) { gradient[j] = slope; });
}

void Cost::RunningHessian(ConstVectorRef z, int time, MatrixRef hessian, Scratch& scratch) const {
  DifferenceGradient([&](ConstVectorRef at, VectorRef g) { RunningGradient(at, time, g, scratch); },
                     z, hessian, scratch);
}

void Cost::TerminalGradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const {
  CentralDifferences([&](ConstVectorRef at, VectorRef cost) { cost[0] = Terminal(at, scratch); }, x,
                     1, kDifferenceStep, scratch,
                     [&](int, int j, double slope) { gradient[j] = slope; });
}

void Cost::TerminalHessian(ConstVectorRef x, MatrixRef hessian, Scratch& scratch) const {
  DifferenceGradient([&](ConstVectorRef at, VectorRef g) { TerminalGradient(at, g, scratch); }, x,
                     hessian, scratch);
}

}  // namespace knr
