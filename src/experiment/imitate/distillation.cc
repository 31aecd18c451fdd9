// The expert is the planner of a finished run. It teaches inside that run's model, so the system
// itself is needed only for the test, which leaves its noise out.
#include "../learned_loop.h"
#include "../report/player.h"
#include "knr/core/repeated.h"
#include "knr/core/statistics.h"
#include "lessons.h"

namespace knr {
namespace {

class Distillation final : public Lesson {
 public:
  Distillation(const Registry& registry, const std::filesystem::path& folder)
      : Lesson(250, 100), loop_(registry, folder) {
    const Problem& given = loop_.task().problem;
    const auto make_expert = [this](std::uint64_t seed) -> Expert {
      return [this, act = loop_.MakeController(seed)](ConstMatrixRef x, int time, MatrixRef u) {
        Copy(act(x[0], time * loop_.repeat()), u[0]);
      };
    };
    mutable_problem() = {given.observations, given.controls, loop_.model(), make_expert,
                         HeldSteps(given.steps, loop_.repeat())};
    set_start(loop_.task().start);
  }

  void Test(const LearnedPolicy& policy, std::uint64_t seed, const Progress& progress,
            JobResult& result) const override {
    const Task& task = loop_.task();
    ImitationProblem truth = problem();
    truth.dynamics = Repeated(task.dynamics, loop_.repeat());
    const Trials trials = Compare(truth, policy, false, seed, progress, result);
    // Their controls are applied again, to get the rewards of every single step.
    std::vector<Replay> replays;
    const auto show = [&](const char* key, const char* title,
                          const std::vector<Demonstration>& all) {
      Vector returns;
      for (const Demonstration& one : all) {
        Task from_there = task;
        from_there.noise = 0;
        from_there.start = [&](Random&) { return Matrix(one.states.Rows(0, 1)).values(); };
        const Controller again = [&](ConstVectorRef, int time) {
          return one.applied[std::min(time / loop_.repeat(), one.applied.rows() - 1)];
        };
        const Episode episode = Play(from_there, again, seed, 1, progress);
        if (returns.empty()) replays.push_back({title, episode});
        returns.push_back(episode.Return());
      }
      result.Show(key, Mean(returns));
    };
    show("policy_return", "The policy", trials.policy);
    show("planner_return", "The planner", trials.expert);
    AddReplays(task.scene, replays, result.report);
  }

  void Annotate(Record& record) const override { record.Set("run", loop_.config()); }

 private:
  LearnedLoop loop_;
};

}  // namespace

std::unique_ptr<Lesson> MakeDistillation(const Registry& registry,
                                         const std::filesystem::path& folder) {
  return std::make_unique<Distillation>(registry, folder);
}

}  // namespace knr
