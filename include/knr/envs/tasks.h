#pragma once

#include <cstdint>

#include "knr/core/fields.h"
#include "knr/envs/task.h"

// The built-in tasks. docs/tasks.md gives their equations.
namespace knr {

Task Pendulum();
Task CartPole();
Task MountainCar();
Task Acrobot();
Task CartPoleSwingUp();
Task Maze();
Task Unicycle();

// Rigs: each has limits, a fallback, and sensors that are noisy, coarse and late.
Task Crane();
Task Heater();
Task Quadrotor();
Task ShortCartPole();

struct RandomKnrOptions {
  int states = 2;
  int controls = 1;
  int features = 48;

  void List(Fields& fields);
};

// A system that the model can represent exactly, drawn from the seed.
Task RandomKnr(const RandomKnrOptions& options, std::uint64_t seed);

// These throw unless HasMujoco() (mujoco.h).
Task InvertedPendulum();
Task Reacher();
Task Hopper();

struct ArmHandOptions {
  int planning_model = 0;

  void List(Fields& fields);
};

Task ArmHand(const ArmHandOptions& options = {});

}  // namespace knr
