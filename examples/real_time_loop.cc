// A loop at 100 Hz that must not wait, on a machine with limits: the built-in crane stands for the
// hardware. The agent takes over from the fallback, and learns on a thread of its own.
//
//   real_time_loop [STEPS]
#include <algorithm>
#include <chrono>
#include <print>
#include <string>
#include <thread>

#include "knr/agent/agent.h"
#include "knr/envs/tasks.h"

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kPeriod = std::chrono::milliseconds(10);
  const int steps = argc > 1 ? std::clamp(std::stoi(argv[1]), 1, 3000) : 300;
  const knr::Task crane = knr::Crane();
  knr::Simulation machine(crane, 300, 1);

  // envs/rigs/crane.cc shows how the problem states its limits, its fallback and its reference.
  knr::Problem problem = crane.problem;
  problem.period = std::chrono::duration<double>(kPeriod).count();
  knr::Agent agent(problem);
  agent.BeginEpisode();

  knr::Vector milliseconds;
  double swing = 0;
  for (auto tick = Clock::now(); std::ssize(milliseconds) < steps;) {
    const knr::Vector x(std::from_range, machine.observation());
    const auto start = Clock::now();
    const knr::Vector u = agent.Act(x);
    machine.Step(u);
    agent.Observe(x, u, machine.observation());
    milliseconds.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    swing = std::max(swing, std::abs(x[1]));
    std::this_thread::sleep_until(tick += kPeriod);
  }

  std::ranges::sort(milliseconds);
  std::println("99.9% of the steps took under {:.1f} ms, and the slowest {:.1f} ms",
               milliseconds[milliseconds.size() * 999 / 1000], milliseconds.back());
  std::println("the largest swing was {:.3f} rad, and {} acted last", swing,
               agent.plan().fallback_acted ? "the fallback" : "the agent");
  return swing < problem.limits.upper[1] ? 0 : 1;
}
