#pragma once

#include <cstdint>

#include "knr/core/fields.h"
#include "knr/model/model_options.h"
#include "knr/planners/planner.h"

namespace knr {

// Which dynamics the planner gets.
enum class Exploration {
  kThompson,    // a posterior draw
  kOptimistic,  // the most favourable model in the confidence ball: LC³
  kMean,        // the ridge estimate
  kRandom,      // none: uniform controls
};

enum class Optimism {
  kHallucinated,  // the planner picks the model's error at each step
  kFixed,         // one W in the ball, for the whole plan
};

enum class Radius { kPractical, kValid };
enum class Update { kStep, kEpisode };

class Explorer;
struct AgentOptions;
using ExplorerFactory = std::function<std::unique_ptr<Explorer>(const AgentOptions& options)>;

struct AgentOptions {
  Exploration exploration = Exploration::kThompson;
  Optimism optimism = Optimism::kHallucinated;
  Radius radius = Radius::kPractical;
  double practical_radius = 1.5;
  int probes = 6;
  Update update = Update::kStep;
  bool renew = true;
  int random_steps = 10;
  ModelOptions model = {};
  PlannerOptions planner = {};
  std::uint64_t seed = 0;
  bool value = false;
  double discount = 0;
  int value_after = 1000;
  int value_horizon = 0;
  int updates = 6;
  ExplorerFactory explorer = nullptr;  // one of your own (explorer.h), in place of `exploration`

  // The planner's horizon for a problem that suggests `steps`, unless planner.horizon is set.
  int Horizon(int steps) const;
  // The discount for episodes of so many steps, unless `discount` is set.
  double Discount(int steps) const;

  // As `seed`, and the sections `agent`, `model` and `planner`.
  void List(Fields& fields);
  // The same without agent.name, for a caller that knows more names.
  void ListAllButName(Fields& fields);
};

}  // namespace knr
