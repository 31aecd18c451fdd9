#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "knr/envs/task.h"
#include "page.h"

// Drawings of a task's scene.
namespace knr {

// Animates each episode, if the scene can be drawn.
void AddReplays(const Scene& scene, const std::vector<Replay>& replays, Page& page);

// The places visited and one episode's path, over the background.
void AddMap(const Scene& scene, const std::set<std::array<double, 2>>& visited, const Episode& path,
            Page& page);

}  // namespace knr
