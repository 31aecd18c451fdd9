#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "knr/core/cost.h"
#include "knr/core/dynamics.h"
#include "knr/core/fields.h"
#include "knr/core/space.h"

namespace knr {

struct PlannerOptions {
  std::string name = "mppi";
  int horizon = 0;  // 0 takes the problem's suggestion
  int samples = 256;
  int iterations = 2;
  double temperature = 0;
  int search = 1;
  bool second_order = false;

  void List(Fields& fields);
};

enum class PlanStatus {
  kIterationLimit,  // the usual end of a sampling planner
  kConverged,
  kNoProgress,    // no step lowered the cost, however short
  kNoFiniteCost,  // every rollout cost NaN or ±∞; the last good plan was kept
  kOutOfTime,
};
std::string_view ToString(PlanStatus status);

struct PlanSummary {
  PlanStatus status = PlanStatus::kIterationLimit;
  int iterations = 0;
  double cost = std::numeric_limits<double>::infinity();  // of the best rollout
};

// A time by which to be done; by default never.
struct Deadline {
  using Clock = std::chrono::steady_clock;
  // From now. Infinity gives none.
  static Deadline After(double seconds);
  bool Passed() const { return when != Clock::time_point::max() && Clock::now() >= when; }
  double SecondsLeft() const;

  Clock::time_point when = Clock::time_point::max();
};

// What a planner is asked.
struct PlanQuery {
  const Dynamics& dynamics;
  const Cost& cost;
  ConstVectorRef state;
  int time = 0;            // of the first step, as the cost sees it
  int shift = 0;           // how many steps the plan has moved since the last query
  std::uint64_t seed = 0;  // another for each query
  Deadline deadline = {};
};

// Receding-horizon optimisation of controls. A planner never learns whether its Dynamics is true,
// learned or optimistic. To add one, override Improve (examples/custom_planner.cc).
//
//   const auto planner = knr::MakePlanner(controls, {.horizon = 30});
//   planner->Plan(dynamics, cost, x, time);
//   const knr::ConstVectorRef u = planner->controls()[0];
class Planner {
 public:
  static constexpr int kNoEnd = std::numeric_limits<int>::max();
  // Writes a control for a state. `u` holds the space's rest when it is called.
  using Policy = std::function<void(ConstVectorRef x, VectorRef u, Scratch& scratch)>;

  Planner(Space controls, const PlannerOptions& options);
  virtual ~Planner() = default;

  // Shifts the last plan to `time` and improves it. It does not run past the step `end`.
  PlanSummary Plan(const Dynamics& dynamics, const Cost& cost, ConstVectorRef state, int time = 0,
                   int end = kNoEnd);
  // The plan, one row a step. Every control is in the space.
  ConstMatrixRef controls() const { return plan_.Rows(0, length_); }
  // Replaces the plan that the next call starts from; the last row is held to the horizon.
  void SetControls(ConstMatrixRef guess);
  // From now on, each plan starts from the policy's rollout, and not from the last plan. Sampling
  // planners then keep nearer to that start. Null ends it.
  void SetPolicy(Policy policy) { policy_ = std::move(policy); }
  bool has_policy() const { return policy_ != nullptr; }
  // From now, planning stops after so many seconds, with the best so far. Infinity lifts it.
  void SetBudget(double seconds);
  // Makes it a new planner, whose noise comes from `seed`.
  void Reset(std::uint64_t seed = 0);

  const Space& space() const { return space_; }
  const PlannerOptions& options() const { return options_; }

  // Lowers the cost of `plan`, which starts inside the space. Plan calls it.
  virtual PlanSummary Improve(const PlanQuery& query, MatrixRef plan) = 0;
  // Forgets whatever Improve keeps between queries. Reset calls it.
  virtual void Forget() {}

 private:
  void StartFromPolicy(const PlanQuery& query);

  Space space_;
  PlannerOptions options_;
  Matrix plan_;
  int length_;
  int time_ = -1;
  std::uint64_t seed_ = 0;
  std::uint64_t queries_ = 0;
  Deadline deadline_;
  Policy policy_;
  Scratch scratch_;
};

// Moves a plan `steps` rows earlier, and holds its last row.
void ShiftPlan(MatrixRef plan, int steps);

using PlannerFactory =
    std::function<std::unique_ptr<Planner>(const Space& controls, const PlannerOptions& options)>;

// The built-in planners: mppi, cem, sampling and ddp.
std::vector<std::string> PlannerNames();
std::unique_ptr<Planner> MakePlanner(const Space& controls, const PlannerOptions& options = {});

}  // namespace knr
