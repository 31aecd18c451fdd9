#pragma once

#include <ceres/jet.h>

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "knr/core/cost.h"
#include "knr/core/dynamics.h"
#include "knr/core/tile.h"

// Write a formula once, templated on its scalar, and it serves the real system (double),
// derivatives (ceres::Jet) and rollouts (Tile). scalar.h lists what such a formula may use.
//
//   const auto dynamics = knr::MakeDynamics<2, 1>([](const auto* x, const auto* u, auto* next) {
//     next[1] = x[1] + 0.05 * (u[0] - 9.81 * sin(x[0]));
//     next[0] = x[0] + 0.05 * next[1];
//   });
//
// A function of plain doubles works too: it is called for each sample, and differentiated by
// central differences.
namespace knr {
namespace internal {

// Jets carry this many derivatives at most; more inputs are differentiated in chunks.
inline constexpr int kMaxJetWidth = 8;
constexpr int JetWidth(int inputs) { return std::clamp(inputs, 1, kMaxJetWidth); }

// Differentiates f(z, y), which writes `outputs` values. Calls store(output, input, slope).
template <int kWidth, typename F, typename Store>
void Differentiate(const F& f, ConstVectorRef at, int outputs, Scratch& scratch,
                   const Store& store) {
  using Jet = ceres::Jet<double, kWidth>;
  const int inputs = static_cast<int>(at.size());
  Scratch::Frame frame(scratch);
  const std::span<Jet> z = frame.Take<Jet>(inputs);
  const std::span<Jet> y = frame.Take<Jet>(outputs);
  for (int j = 0; j < inputs; ++j) z[j].a = at[j];
  for (int first = 0; first < inputs; first += kWidth) {
    const int count = std::min(kWidth, inputs - first);
    for (int j = 0; j < count; ++j) z[first + j].v[j] = 1;
    f(static_cast<const Jet*>(z.data()), y.data());
    for (int j = 0; j < count; ++j) z[first + j].v[j] = 0;
    for (int i = 0; i < outputs; ++i) {
      for (int j = 0; j < count; ++j) store(i, first + j, y[i].v[j]);
    }
  }
}

// Whether f(x, u, result) is a template, and not a function of doubles alone.
template <typename F>
inline constexpr bool kTakesTiles = std::is_invocable_v<const F&, const Tile*, const Tile*, Tile*>;

// kStates and kControls are 0 if the sizes are known only at run time.
template <typename F, int kStates = 0, int kControls = 0>
class FunctionDynamics final : public Dynamics {
 public:
  FunctionDynamics(int states, int controls, F f, std::vector<int> angles)
      : Dynamics(states, controls), f_(std::move(f)), angles_(std::move(angles)) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    f_(x.data(), u.data(), next.data());
  }

  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    if constexpr (kTakesTiles<F>) {
      EachTile(x.tiles(), [&](int t) { f_(x.tile(t), u.tile(t), next.tile(t)); });
    } else {
      Dynamics::StepBatch(x, u, next, scratch);
    }
  }

  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override {
    constexpr int kInputs = kStates + kControls;
    if constexpr (kTakesTiles<F> && kStates > 0 && kInputs <= kMaxJetWidth) {
      // One chunk, on the stack, where the compiler sees which derivatives are zero.
      ceres::Jet<double, kInputs> z[kInputs], next[kStates];
      for (int j = 0; j < kInputs; ++j) z[j] = {j < kStates ? x[j] : u[j - kStates], j};
      f_(std::as_const(z) + 0, std::as_const(z) + kStates, next + 0);
      for (int i = 0; i < kStates; ++i) {
        for (int j = 0; j < kInputs; ++j) jacobian(i, j) = next[i].v[j];
      }
    } else if constexpr (kTakesTiles<F>) {
      Scratch::Frame frame(scratch);
      Differentiate<kMaxJetWidth>([&](const auto* z, auto* next) { f_(z, z + states(), next); },
                                  Join(x, u, frame), states(), scratch,
                                  [&](int i, int j, double slope) { jacobian(i, j) = slope; });
    } else {
      Dynamics::Linearize(x, u, jacobian, scratch);
    }
  }

  std::span<const int> angles() const override { return angles_; }

 private:
  F f_;
  std::vector<int> angles_;
};

template <typename F, int kWidth>
class FunctionCost final : public Cost {
  // Whether f takes scalars T, followed by the arguments More.
  template <typename T, typename... More>
  static constexpr bool kTakes = std::is_invocable_v<const F&, const T*, const T*, More...>;
  template <typename T>
  static constexpr bool kUsesNext =
      !kTakes<T> && !kTakes<T, int> && (kTakes<T, const T*> || kTakes<T, const T*, int>);
  template <typename T>
  static constexpr bool kHasRunning = kTakes<T> || kTakes<T, int> || kUsesNext<T>;
  template <typename T>
  static constexpr bool kHasTerminal = requires(const F& f, const T* x) { f.Terminal(x); };
  template <typename T>
  static constexpr bool kHasTerminated = requires(const F& f, const T* x) { f.Terminated(x); };

 public:
  FunctionCost(int states, int controls, F f)
      : Cost(states, controls, {kUsesNext<double>, kHasTerminal<double>, kHasTerminated<double>}),
        f_(std::move(f)) {}

  double Running(const Transition& step, Scratch&) const override {
    return Call(step.x.data(), step.u.data(), step.next.data(), step.time);
  }

  double Terminal(ConstVectorRef x, Scratch&) const override {
    if constexpr (kHasTerminal<double>) return f_.Terminal(x.data());
    return 0;
  }

  double Survival(ConstVectorRef x, Scratch&) const override {
    if constexpr (kHasTerminated<double>) return f_.Terminated(x.data()) ? 0 : 1;
    return 1;
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    if constexpr (kHasRunning<Tile>) {
      EachTile(step.x.tiles(), [&](int t) {
        Widen(Call(step.x.tile(t), step.u.tile(t), step.next.tile(t), step.time), t, costs);
      });
    } else {
      Cost::RunningBatch(step, costs, scratch);
    }
  }

  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    if constexpr (kHasTerminal<Tile>) {
      for (int t = 0; t < x.tiles(); ++t) Widen(Tile(f_.Terminal(x.tile(t))), t, costs);
    } else {
      Cost::TerminalBatch(x, costs, scratch);
    }
  }

  void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const override {
    if constexpr (kHasTerminated<Tile>) {
      for (int t = 0; t < x.tiles(); ++t) {
        Widen(Select(f_.Terminated(x.tile(t)), 0.0, 1.0), t, probabilities);
      }
    } else {
      Cost::SurvivalBatch(x, probabilities, scratch);
    }
  }

  void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                       Scratch& scratch) const override {
    if constexpr (kHasRunning<Tile>) {
      const auto f = [&](const auto* x, auto* cost) {
        *cost = Call(x, x + states(), x + states() + controls(), time);
      };
      Differentiate<kWidth>(f, z, 1, scratch, [&](int, int j, double g) { gradient[j] = g; });
    } else {
      Cost::RunningGradient(z, time, gradient, scratch);
    }
  }

  void TerminalGradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const override {
    if constexpr (kHasTerminal<Tile>) {
      const auto f = [&]<typename T>(const T* last, T* cost) { *cost = T(f_.Terminal(last)); };
      Differentiate<kWidth>(f, x, 1, scratch, [&](int, int j, double g) { gradient[j] = g; });
    } else {
      Cost::TerminalGradient(x, gradient, scratch);
    }
  }

 private:
  template <typename T>
  T Call(const T* x, const T* u, const T* next, int time) const {
    if constexpr (kTakes<T>) {
      return T(f_(x, u));
    } else if constexpr (kTakes<T, int>) {
      return T(f_(x, u, time));
    } else if constexpr (kTakes<T, const T*>) {
      return T(f_(x, u, next));
    } else {
      return T(f_(x, u, next, time));
    }
  }

  F f_;
};

}  // namespace internal

// From f(x, u, next). `angles` lists the states that f wraps, if any.
template <int kStates, int kControls, typename F>
DynamicsPtr MakeDynamics(F f, std::vector<int> angles = {}) {
  using Adaptor = internal::FunctionDynamics<F, kStates, kControls>;
  return std::make_shared<Adaptor>(kStates, kControls, std::move(f), std::move(angles));
}

template <typename F>
DynamicsPtr MakeDynamics(int states, int controls, F f, std::vector<int> angles = {}) {
  using Adaptor = internal::FunctionDynamics<F>;
  return std::make_shared<Adaptor>(states, controls, std::move(f), std::move(angles));
}

// From a function that returns the running cost: f(x, u), f(x, u, next), or either followed by an
// `int time`. A struct may add the members Terminal(x), which returns the terminal cost, and
// Terminated(x), which returns a comparison.
template <int kStates, int kControls, typename F>
CostPtr MakeCost(F f) {
  using Adaptor = internal::FunctionCost<F, internal::JetWidth(kStates + kControls)>;
  return std::make_shared<Adaptor>(kStates, kControls, std::move(f));
}

template <typename F>
CostPtr MakeCost(int states, int controls, F f) {
  using Adaptor = internal::FunctionCost<F, internal::kMaxJetWidth>;
  return std::make_shared<Adaptor>(states, controls, std::move(f));
}

}  // namespace knr
