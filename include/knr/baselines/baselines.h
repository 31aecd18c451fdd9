#pragma once

#include <memory>

#include "knr/agent/agent_options.h"
#include "knr/core/controller.h"
#include "knr/model/problem.h"

// What a paper compares an exploration rule with. They use only the public headers, so they also
// show how to write an Explorer or a Controller of your own.
namespace knr {

struct EpsilonGreedyOptions {
  double epsilon = 0.1;

  void List(Fields& fields);
};

// Plans on the mean, but at each step applies a random control with the probability epsilon.
ExplorerFactory EpsilonGreedy(const EpsilonGreedyOptions& options = {});

struct ExploreThenCommitOptions {
  int explore_episodes = 2;

  void List(Fields& fields);
};

// Applies random controls for the first episodes. Then it plans on the mean as it was at that
// moment, whatever it sees later.
ExplorerFactory ExploreThenCommit(const ExploreThenCommitOptions& options = {});

struct EnsembleOptions {
  int members = 5;

  void List(Fields& fields);
};

// In the style of PETS (Chua, Calandra, McAllister and Levine, 2018). Networks from different seeds
// learn the dynamics, and are trained between episodes. A plan is rolled out on each, which keeps
// to its own trajectory, and costs their mean. The first episode is random. Unlike PETS, a member
// predicts no noise, and the planner is the one that the options name.
std::unique_ptr<Controller> MakeEnsemble(const Problem& problem, const AgentOptions& options = {},
                                         const EnsembleOptions& ensemble = {},
                                         const PlannerFactory& make_planner = MakePlanner);

// The problem's fallback alone, to compare an agent with. Throws if there is none.
std::unique_ptr<Controller> MakeFallback(const Problem& problem);

}  // namespace knr
