#pragma once

#include "commands/learned_loop.h"
#include "knr/certificates/certificate.h"

// Where `knr certify` gets its trajectories.

namespace knr {

struct PathOptions {
  std::string state, time, angles, degrees, group;

  void List(Fields& fields);
};

// A file is one trajectory, or several: another begins where the time starts again, or where the
// column `group` changes. Rows with an empty cell, or a repeated time, are left out and counted.
//
// A long gap in time, or a row with no cell at all, is a break that no step spans. If the state
// jumps there and no `group` is given, another trajectory begins. Otherwise the same one goes on.
std::vector<Path> ReadPaths(const std::vector<std::string>& files, const PathOptions& options,
                            const Vector& equilibrium, std::int64_t& dropped);

struct ClosedLoopTask {
  Task task;
  std::function<ControlLaw(std::uint64_t seed)> make_law;
};

// From a folder of `knr run`, or of `knr imitate` on one.
ClosedLoopTask LoadLoop(const Registry& registry, const std::filesystem::path& folder);

// Where the loop ends up: the median over a few episodes, which are no part of the evidence.
Vector FindGoal(const ClosedLoopTask& loop, std::uint64_t seed, const Progress& progress);

// One episode, from the task's own starts.
Path PathOf(const ClosedLoopTask& loop, const Vector& goal, std::uint64_t seed, int index,
            const Progress& progress);

}  // namespace knr
