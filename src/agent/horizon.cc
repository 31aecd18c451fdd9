#include "horizon.h"

#include <algorithm>
#include <format>

namespace knr {
namespace {

// An oscillation's period is 2π timescales, and a plan must see more than one to pump it up.
constexpr double kTimescales = 10;
constexpr double kLeastSteps = 30, kMostSteps = 120;
constexpr int kLeastShortSteps = 3, kMostShortSteps = 10;

// A coarse grid keeps the planner from being made again for every small change.
int OnGrid(double steps) { return 5 * static_cast<int>(std::lround(std::max(steps / 5, 1.0))); }

Horizon ShortHorizon(const WorldModel& world) {
  const int trusted = world.trusted_steps(), given = world.problem().horizon;
  const int steps = std::clamp(trusted, kLeastShortSteps, kMostShortSteps);
  return {given > 0 ? std::min(steps, given) : steps,
          trusted < 0
              ? "Plans end with the critic, and the model has not been judged yet."
              : std::format("Plans end with the critic. Held-out rollouts stayed close for {} "
                            "steps, and plans are that long, within limits.",
                            trusted)};
}

Horizon LongHorizon(const WorldModel& world, bool has_value) {
  if (world.problem().horizon > 0)
    return {world.problem().horizon, "The task or an option sets it."};
  const Model& model = world.model();
  double steps = std::max(kTimescales * model.Timescale(), kLeastSteps / model.repeat());
  std::string reason = std::format(
      "The fastest state crosses its usual range in {:.3g} steps. Plans are ten times as long, "
      "within limits.",
      model.Timescale());
  if (world.SurvivalPays()) {
    // A slow drift towards the edge must be seen from further off. But once errors have grown some
    // hundredfold every plan falls over, and comparing them tells nothing.
    constexpr double kMostGrowth = 5;
    const double rate = model.GrowthRate();
    steps =
        std::clamp(kMostGrowth / std::max(rate, 1e-9), kLeastSteps / 2 / model.repeat(), 2 * steps);
    reason += std::format(
        " Survival pays, so they may be up to twice that, but errors grow by {:.1f}% a step, and "
        "plans end before they have grown 150-fold.",
        100 * std::expm1(rate));
  }
  if (has_value) reason += " With a terminal value they are a third as long.";
  return {OnGrid(std::min(steps, kMostSteps) / (has_value ? 3 : 1)), reason};
}

}  // namespace

int HorizonFor(double timescale) {
  return OnGrid(std::clamp(kTimescales * timescale, kLeastSteps, kMostSteps));
}

Horizon ChooseHorizon(const WorldModel& world, const AgentOptions& options) {
  if (!world.policy()) return LongHorizon(world, options.value);
  if (options.value_horizon > 0) return {options.value_horizon, "An option sets it."};
  return ShortHorizon(world);
}

PlannerOptions WithEffortFor(const WorldModel& world, PlannerOptions options) {
  if (world.policy()) {  // a plan's start is then already good
    options.samples = (options.samples + 3) / 4;
    options.iterations = (options.iterations + 1) / 2;
  }
  return options;
}

int RampSteps(const Problem& problem, int k) {
  constexpr double kShareOfReach = 0.6, kLongest = 100;
  return static_cast<int>(
      std::min(kShareOfReach * problem.controls.Reach(k, 0) / problem.max_change[k], kLongest));
}

int StepsToJudge(const WorldModel& world) {
  return std::max(kMostShortSteps, world.policy() ? 0 : LongHorizon(world, false).steps / 3);
}

}  // namespace knr
