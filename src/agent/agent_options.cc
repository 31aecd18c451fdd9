#include "knr/agent/agent_options.h"

#include <algorithm>

#include "knr/core/limits.h"
#include "knr/core/repeated.h"

namespace knr {

int AgentOptions::Horizon(int steps) const {
  return planner.horizon > 0 ? planner.horizon
                             : HeldSteps(steps, model.Settled().repeat * (value ? 3 : 1));
}

double AgentOptions::Discount(int steps) const {
  constexpr double kLeastStepsAhead = 100, kMostStepsAhead = 1000;
  return discount > 0 ? discount
                      : 1 - 1 / std::clamp(steps / 5.0, kLeastStepsAhead, kMostStepsAhead);
}

void AgentOptions::List(Fields& fields) {
  fields.Add("agent.name", exploration, {"thompson", "optimistic", "mean", "random"},
             "How the agent explores.");
  ListAllButName(fields);
}

void AgentOptions::ListAllButName(Fields& fields) {
  fields.Add("seed", seed, "Every random number of a run follows from it.");
  fields.Add("agent.optimism", optimism, {"hallucinated", "fixed"},
             "Whether the optimistic model may change at each step of a plan, or is one W.");
  fields.Add("agent.radius", radius, {"practical", "valid"},
             "The ball that optimism searches: the practical one, or the confidence ball.");
  fields.Add("agent.practical_radius", practical_radius, 0, 1e6,
             "The practical ball's radius, in deviations of the noise.");
  fields.Add("agent.probes", probes, 1, 1024,
             "How many posterior draws estimate the uncertainty in hallucinated optimism.");
  fields.Add("agent.update", update, {"step", "episode"}, "When the model takes in transitions.");
  fields.Add("agent.renew", renew,
             "Whether Thompson's draw, or the fixed optimistic W, is replaced inside an episode "
             "once its plan goes nowhere that the model is unsure of.");
  fields.Add("agent.random_steps", random_steps, 0, kMaxSteps,
             "Controls are random until the model has this many transitions, unless its prior is "
             "given.");
  fields.Add("agent.value", value,
             "Whether to train a critic and a policy from the start. Plans are then short, start "
             "from the policy, and end with the critic's value.");
  fields.Add("agent.value_after", value_after, 0, 1'000'000'000,
             "After so many steps the agent turns to a critic by itself, if long plans fail. With "
             "0 it never does.");
  fields.Add("agent.value_horizon", value_horizon, 0, kMaxHorizon,
             "The steps of a plan that ends with the critic. With 0, as many as the model can be "
             "trusted for.");
  fields.Add("agent.updates", updates, 1, 1000, "Of the critic, for each step.");
  fields.Add("agent.discount", discount, 0, 0.99999,
             "Of the value, for each step of the system. With 0 the value looks ahead over a fifth "
             "of an episode, but from 100 to 1,000 steps.");
  fields.AddSection("model", model);
  fields.AddSection("planner", planner);
}

}  // namespace knr
