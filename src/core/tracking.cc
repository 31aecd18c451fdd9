#include "knr/core/tracking.h"

#include "inner_cost.h"
#include "knr/core/dynamics.h"
#include "linalg.h"
#include "require.h"

namespace knr {
namespace {

// How many of a cost's states are observations.
int Observations(const CostPtr& inner, const Matrix& reference) {
  if (!inner) Fail("a reference needs a cost, or a reward function, that reads it");
  Require(reference.rows() >= 1 && reference.cols() >= 1,
          "the reference has the shape ({}, {}); it needs a row for each step, and at least one",
          reference.rows(), reference.cols());
  Require(AllFinite(reference.values()), "the reference holds a value that is not finite");
  Require(reference.cols() < inner->states(),
          "the reference has {} columns, but its cost takes only {} states in all",
          reference.cols(), inner->states());
  return inner->states() - reference.cols();
}

Cost::Uses UsesOf(const CostPtr& inner) {
  return inner ? Cost::Uses{inner->uses().next, inner->uses().terminal, inner->uses().termination}
               : Cost::Uses{};
}

}  // namespace

TrackingCost::TrackingCost(CostPtr inner, Matrix reference, int first)
    : Cost(Observations(inner, reference), inner ? inner->controls() : 0, UsesOf(inner)),
      inner_(std::move(inner)),
      reference_(std::make_shared<Matrix>(std::move(reference))),
      first_(first) {}

ConstVectorRef TrackingCost::row(int time) const {
  return reference()[std::clamp(time - first_, 0, reference().rows() - 1)];
}

CostPtr TrackingCost::EndingAt(int time) const {
  const auto copy = std::make_shared<TrackingCost>(*this);
  copy->end_ = time;
  return copy;
}

VectorRef TrackingCost::Joined(ConstVectorRef x, int time, Scratch::Frame& frame) const {
  return Join(x.first(states()), row(time), frame);
}

Batch TrackingCost::Joined(ConstBatch x, int time, Scratch::Frame& frame) const {
  const Batch joined = frame.TakeBatch(inner_->states(), x.samples);
  Copy(x, states(), joined);
  for (int i = states(); const double value : row(time)) Fill(joined.Skip(i++), 1, value);
  return joined;
}

double TrackingCost::Running(const Transition& step, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const VectorRef x = Joined(step.x, step.time, frame);
  return inner_->Running(
      {x, step.u, uses().next ? Joined(step.next, step.time + 1, frame) : x, step.time}, scratch);
}

double TrackingCost::Terminal(ConstVectorRef x, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  return inner_->Terminal(Joined(x, end_, frame), scratch);
}

double TrackingCost::Survival(ConstVectorRef x, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  return inner_->Survival(Joined(x, first_, frame), scratch);
}

void TrackingCost::RunningBatch(const TransitionBatch& step, VectorRef costs,
                                Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const Batch x = Joined(step.x, step.time, frame);
  inner_->RunningBatch(
      {x, step.u, uses().next ? Joined(step.next, step.time + 1, frame) : x, step.time}, costs,
      scratch);
}

void TrackingCost::TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  inner_->TerminalBatch(Joined(x, end_, frame), costs, scratch);
}

VectorRef TrackingCost::InnerInputs(int time, Scratch::Frame& frame) const {
  const VectorRef inputs = frame.Take<double>(inner_->inputs());
  Copy(row(time), inputs.subspan(states()));
  if (uses().next) Copy(row(time + 1), inputs.last(reference().cols()));
  return inputs;
}

void TrackingCost::RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                                   Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  InnerCost(*this, *inner_).Gradient(z, InnerInputs(time, frame), time, gradient, scratch);
}

void TrackingCost::RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                                  Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  InnerCost(*this, *inner_).Hessian(z, InnerInputs(time, frame), time, hessian, scratch);
}

Batching TrackingCost::batching() const { return OverTime(inner_->batching()); }

CostPtr EndingAt(const CostPtr& cost, int time) {
  const auto* tracking = dynamic_cast<const TrackingCost*>(cost.get());
  return tracking && cost->uses().terminal ? tracking->EndingAt(time) : cost;
}

}  // namespace knr
