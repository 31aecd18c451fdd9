#include "horizon.h"

#include <algorithm>
#include <format>

namespace knr {
namespace {

// An oscillation's period is 2π timescales, and a plan must see more than one to pump it up.
constexpr double kTimescales = 10;
constexpr double kLeastSteps = 30, kMostSteps = 120;

// A coarse grid keeps the planner from being made again for every small change.
int OnGrid(double steps) { return 5 * static_cast<int>(std::lround(std::max(steps / 5, 1.0))); }

}  // namespace

int HorizonFor(double timescale) {
  return OnGrid(std::clamp(kTimescales * timescale, kLeastSteps, kMostSteps));
}

Horizon ChooseHorizon(const WorldModel& world, bool has_value) {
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

}  // namespace knr
