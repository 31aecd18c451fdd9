#pragma once

#include <limits>
#include <memory>

#include "knr/core/batch.h"
#include "knr/core/matrix.h"
#include "knr/core/scratch.h"

namespace knr {

// One step of a trajectory. For a Cost, the vectors may be longer than its own.
template <typename Values>
struct BasicTransition {
  Values x;
  Values u;
  Values next;
  int time = 0;  // steps since the episode began
  // What came of the step. A Controller is told these, and a Cost is not.
  double reward = std::numeric_limits<double>::quiet_NaN();
  bool terminated = false;  // running out of steps is not termination
};

using Transition = BasicTransition<ConstVectorRef>;
using TransitionBatch = BasicTransition<ConstBatch>;

// What a planner minimises: Σₜ c(x, u, x', t), plus a terminal cost on the last state of its
// horizon. A reward is minus the cost. It is const and shared between threads. Derive from it, use
// QuadraticCost, or write one function and call MakeCost (adaptor.h).
class Cost {
 public:
  // What a cost makes use of; planners skip the work for the rest.
  struct Uses {
    bool next = false;              // x' in the running cost
    bool terminal = false;          // Terminal
    bool termination = false;       // Survival
    bool constant_hessian = false;  // of the running cost, at every point and time
  };

  Cost(int states, int controls, Uses uses);
  virtual ~Cost() = default;

  int states() const { return states_; }
  int controls() const { return controls_; }
  const Uses& uses() const { return uses_; }
  // The length of z = (x, u), or of z = (x, u, x') if the cost uses x'.
  int inputs() const { return states_ + controls_ + (uses_.next ? states_ : 0); }

  virtual double Running(const Transition& step, Scratch& scratch) const = 0;
  virtual double Terminal(ConstVectorRef /*x*/, Scratch& /*scratch*/) const { return 0; }
  // The probability that the episode goes on after reaching x. Once it has terminated, nothing
  // more is paid. An episode that only runs out of steps has not terminated.
  virtual double Survival(ConstVectorRef /*x*/, Scratch& /*scratch*/) const { return 1; }

  // The same for rollouts, with one result a sample. By default they call the three above.
  virtual void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const;
  virtual void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const;
  virtual void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const;

  // Derivatives by z, and by x. By default, each is central differences of the one before it.
  virtual void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                               Scratch& scratch) const;
  virtual void RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                              Scratch& scratch) const;
  virtual void TerminalGradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const;
  virtual void TerminalHessian(ConstVectorRef x, MatrixRef hessian, Scratch& scratch) const;

  virtual Batching batching() const { return Batching::kTiles; }

 private:
  int states_;
  int controls_;
  Uses uses_;
};

using CostPtr = std::shared_ptr<const Cost>;

// c = Σᵢ qᵢ(xᵢ − goalᵢ)² + Σⱼ rⱼuⱼ², with exact derivatives.
struct QuadraticTerms {
  Vector state_weights;          // q
  Vector control_weights;        // r
  Vector terminal_weights = {};  // q of the terminal cost; none if empty
  Vector goal = {};              // 0 if empty
  std::vector<int> angles = {};  // the states whose distance to the goal is taken modulo 2π
};

CostPtr QuadraticCost(QuadraticTerms terms);

}  // namespace knr
