// The policy takes the place of the quadruped's MPC.
#include "knr/envs/laikago.h"

#include "knr/core/statistics.h"
#include "knr/envs/imitation_task.h"
#include "trunk_mpc.h"

namespace knr {
namespace {

class Trotting final : public ImitationTask {
 public:
  Trotting() : ImitationTask(48, 40) {}

  void Suggest(ImitateOptions& options) const override {
    options.rounds = 12;
    options.mixing = 0.3;
  }

  void List(Fields& fields) override {
    ImitationTask::List(fields);
    fields.Add("speed", speed_, -1, 1, "To the robot's left, in m/s.");
    fields.Add("steps", steps_, 1, 100'000, "The length of an episode, in steps of 0.02 s.");
  }

  Setup Make(std::uint64_t) const override {
    const Laikago robot(speed_);
    const auto make_expert = [speed = speed_](std::uint64_t) -> Expert {
      return [mpc = TrunkMpc(speed)](ConstMatrixRef x, int, MatrixRef u) mutable {
        mpc.Forces(x[0], u[0]);
      };
    };
    return {.problem = {Space::Unbounded(Laikago::kObservations),
                        {Vector(12, -400), Vector(12, 400)},
                        robot.dynamics,
                        make_expert,
                        steps_,
                        1,
                        Laikago::HasFallen},
            .start = robot.start,
            .scene = robot.scene};
  }

  Verdict Judge(const Setup&, const Trials& trials, std::uint64_t) const override {
    Verdict verdict;
    const auto show = [&](const std::string& prefix, const char* title,
                          const std::vector<Demonstration>& episodes) {
      Vector survived, speeds;
      for (const Demonstration& one : episodes) {
        survived.push_back(one.failed ? 0 : 1);
        if (!one.failed)
          speeds.push_back(Laikago::Progress(one.states[steps_]) / (steps_ * Laikago::kStep));
      }
      verdict.figures.emplace_back(prefix + "survival", Mean(survived));
      verdict.figures.emplace_back(prefix + "speed", Mean(speeds));
      const int shown = std::min(episodes[0].states.rows() - 1, 250);
      if (shown > 0)
        verdict.replays.push_back(
            {title, {Matrix(episodes[0].states.Rows(0, shown + 1)), Matrix(shown, 0), {}}});
    };
    show("", "The policy", trials.policy);
    show("expert_", "The expert", trials.expert);
    return verdict;
  }

 private:
  double speed_ = 0.2;
  int steps_ = 500;
};

}  // namespace

std::unique_ptr<ImitationTask> MakeLaikago() { return std::make_unique<Trotting>(); }

}  // namespace knr
