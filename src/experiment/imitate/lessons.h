#pragma once

#include <memory>

#include "../commands.h"
#include "knr/imitation/imitate.h"

namespace knr {

// What `knr imitate` learns from: an expert in a system, and a way to test the policy.
class Lesson {
 public:
  virtual ~Lesson() = default;

  // Changes the defaults to what the task prescribes.
  virtual void Suggest(ImitateOptions& /*options*/) const {}
  virtual void List(Fields& fields);
  // Called once the options are set.
  virtual void Prepare(std::uint64_t /*seed*/) {}

  const ImitationProblem& problem() const { return problem_; }
  int trajectories() const { return trajectories_; }
  int tests() const { return tests_; }
  // Cut to so many entries, if that is not 0.
  Matrix Starts(std::uint64_t seed, std::string_view purpose, int count, int entries = 0) const;

  // Tests on new starts, and adds final_gap, imitation_loss and the lesson's own figures.
  virtual void Test(const LearnedPolicy& policy, std::uint64_t seed, const Progress& progress,
                    JobResult& result) const = 0;
  // Adds to the saved policy.
  virtual void Annotate(Record& /*record*/) const {}

 protected:
  Lesson(int trajectories, int tests) : trajectories_(trajectories), tests_(tests) {}

  struct Trials {
    std::vector<Demonstration> expert, policy;
  };
  // Runs both from the same starts, and shows final_gap. With `affine`, the imitation loss is in
  // units of the next state, and else of the controls.
  Trials Compare(const ImitationProblem& problem, const LearnedPolicy& policy, bool affine,
                 std::uint64_t seed, const Progress& progress, JobResult& result) const;

  ImitationProblem& mutable_problem() { return problem_; }
  void set_start(std::function<Vector(Random&)> start) { start_ = std::move(start); }

 private:
  ImitationProblem problem_;
  std::function<Vector(Random&)> start_;
  int trajectories_, tests_;
};

std::unique_ptr<Lesson> MakeTunable();
std::unique_ptr<Lesson> MakeLaikago();
std::unique_ptr<Lesson> MakeDistillation(const Registry& registry,
                                         const std::filesystem::path& folder);

}  // namespace knr
