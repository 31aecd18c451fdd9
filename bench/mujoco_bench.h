#pragma once

#include <benchmark/benchmark.h>

#include <vector>

// The same 128 rollouts of a chain of links[0] links: by the planners' engine, and by a loop around
// mj_step.
void MujocoRollouts(benchmark::State& state, const std::vector<int>& links);
void MujocoBare(benchmark::State& state, const std::vector<int>& links);
