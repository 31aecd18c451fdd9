// `knr run`: an episodic regret experiment.
#include "journal.h"
#include "knr/core/internal/require.h"
#include "knr/experiment/config.h"
#include "result_folder.h"
#include "run_result.h"
#include "task_job.h"

namespace knr {
namespace {

class Learning final : public TaskJob {
 public:
  Learning(const Registry& registry, const Settings& settings)
      : TaskJob("run", registry, settings, 10) {
    Resolve(settings, options_.seed);
    options_.planner.horizon = options_.Horizon(task().problem.horizon);
    Problem problem = task().problem;
    AgentOptions options = options_;
    problem.prior = registry.Resolve(problem, options.model, options.seed);
    agent_ = std::make_unique<Agent>(problem, options, registry.planner(options.planner.name));
    if (std::optional<Model> model = LoadModel(problem.prior)) agent_->SetModel(std::move(*model));
  }

  void List(Fields& fields) override {
    TaskJob::List(fields);
    fields.Add("oracle", oracle_, "Whether to run the oracle, which regret needs.");
    options_.List(fields);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    Journal journal(folder, task().problem, Sources());
    if (!journal.set_aside().empty()) {
      progress.warn(
          "another version began this run, so it is computed again; the old files are in " +
          journal.set_aside().string());
    }
    RunHistory history(task());
    RegretCurve curve = journal.Replay([&](const EpisodeResult& result, ConstMatrixRef controls) {
      progress.CheckStop();
      const Episode episode =
          ReplayEpisode(task(), *agent_, options_.seed, result.episode, controls);
      const bool learns_alike =
          agent_->model().posterior().InformationGain() == result.information_gain;
      Require(episode.Return() == result.total_reward && learns_alike,
              "cannot resume: episode {} does not replay as recorded, so the task, the model or "
              "knr has changed",
              result.episode);
      history.Add(episode);
    });
    set_episodes(std::max(episodes(), static_cast<int>(curve.size())));
    std::filesystem::remove(folder / kSummaryFile);
    if (ReadConfig(folder / kConfigFile) != Config()) {
      WriteFile(folder / kConfigFile, FormatConfig(Config()));
    }

    progress.advance(std::ssize(curve), episodes(), "");
    const RunOptions run{.episodes = episodes(),
                         .seed = options_.seed,
                         .oracle = oracle_,
                         .on_step = [&] { progress.CheckStop(); },
                         .on_episode =
                             [&](const EpisodeResult& result, const Episode& episode) {
                               journal.Commit(result, episode, result.episode == episodes());
                               history.Add(episode);
                               progress.advance(result.episode, episodes(),
                                                "return " + Rounded(result.total_reward));
                             }};
    curve = RunEpisodes(task(), *agent_, run, std::move(curve));
    return FinishRun(folder, Config(), task(), *agent_, curve, history);
  }

 private:
  bool oracle_ = true;
  AgentOptions options_;
  std::unique_ptr<Agent> agent_;
};

}  // namespace

std::unique_ptr<Job> MakeRunJob(const Registry& registry, const Settings& settings) {
  return std::make_unique<Learning>(registry, settings);
}

}  // namespace knr
