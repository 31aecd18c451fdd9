#pragma once

#include <memory>
#include <string>

#include "knr/envs/task.h"
#include "knr/imitation/imitate.h"

namespace knr {

// What `knr imitate` learns from: a system with an expert, and a way to judge the policy.
class ImitationTask {
 public:
  struct Setup {
    ImitationProblem problem;
    std::function<Vector(Random& random)> start;
    DynamicsPtr truth = nullptr;  // to test on, if the expert teaches inside a model
    // Whether the imitation loss is in units of the next state, and not of the controls.
    bool loss_in_states = false;
    Scene scene = {};
  };
  // The expert and the policy, each from the same new starts.
  struct Trials {
    std::vector<Demonstration> expert, policy;
  };
  struct Verdict {
    std::vector<std::pair<std::string, double>> figures = {};
    std::vector<Replay> replays = {};
  };

  virtual ~ImitationTask() = default;

  // Changes the defaults to what the task prescribes.
  virtual void Suggest(ImitateOptions& /*options*/) const {}
  virtual void List(Fields& fields);
  // Called once the options are set.
  virtual Setup Make(std::uint64_t seed) const = 0;
  // The task's own figures, beside those that every task gets.
  virtual Verdict Judge(const Setup& setup, const Trials& trials, std::uint64_t seed) const = 0;

  // How many trajectories the expert is asked about, and how many the test has.
  int trajectories() const { return trajectories_; }
  int tests() const { return tests_; }

 protected:
  ImitationTask(int trajectories, int tests) : trajectories_(trajectories), tests_(tests) {}

 private:
  int trajectories_, tests_;
};

// One row a start.
Matrix DrawStarts(const ImitationTask::Setup& setup, std::uint64_t seed, std::string_view purpose,
                  int count);

std::unique_ptr<ImitationTask> MakeTunable();
// The quadruped of laikago.h, under its MPC. It needs MuJoCo.
std::unique_ptr<ImitationTask> MakeLaikago();

}  // namespace knr
