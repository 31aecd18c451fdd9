// `knr run`: an episodic regret experiment.
#include "episode_files.h"
#include "journal.h"
#include "knr/core/internal/require.h"
#include "knr/experiment/config.h"
#include "report/run_report.h"
#include "result_folder.h"
#include "task_job.h"

namespace knr {
namespace {

// The first episodes, and then ever fewer, so that the table stays short.
TextTable ShortTable(const RegretCurve& curve) {
  constexpr int kRows = 10;
  const int count = static_cast<int>(curve.size()), stride = (count + kRows - 1) / kRows;
  TextTable table = {{"episode", "return", "oracle", "regret", "cumulative regret", "seconds"}};
  for (const EpisodeResult& r : curve) {
    if (r.episode > 3 && r.episode % stride != 0 && r.episode != count) continue;
    table.push_back({std::to_string(r.episode), Rounded(r.total_reward), Rounded(r.oracle_reward),
                     Rounded(r.regret), Rounded(r.cumulative_regret), Rounded(r.seconds)});
  }
  return table;
}

class Learning final : public TaskJob {
 public:
  Learning(const Registry& registry, const Settings& settings)
      : TaskJob("run", registry, settings, 10) {
    Apply(settings);
    MakeTask(options_.seed);
    if (options_.planner.horizon == 0) options_.planner.horizon = task().problem.horizon;

    Problem problem = task().problem;
    AgentOptions options = options_;
    problem.prior = PriorFor(options.model, options.seed);
    if (registry.features(options.model.map)) options.model.map = "default";
    agent_ = std::make_unique<Agent>(problem, options, registry.planner(options.planner.name));
    if (std::optional<Model> model = LoadModel(problem.prior)) agent_->SetModel(std::move(*model));
  }

  void List(Fields& fields) override {
    TaskJob::List(fields);
    fields.Add("oracle", oracle_, "Whether to run the oracle, which regret needs.");
    options_.List(fields);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    Journal journal(folder, task().problem);
    RunHistory history(task());
    RegretCurve curve = journal.Replay([&](const EpisodeResult& result, ConstMatrixRef controls) {
      progress.CheckStop();
      const Episode episode =
          ReplayEpisode(task(), *agent_, options_.seed, result.episode, controls);
      Require(episode.Return() == result.total_reward &&
                  agent_->model().posterior().InformationGain() == result.information_gain,
              "cannot resume: episode {} does not replay as recorded, so the task or the model has "
              "changed",
              result.episode);
      history.Add(episode);
    });
    set_episodes(std::max(episodes(), static_cast<int>(curve.size())));
    if (!curve.empty()) std::filesystem::remove(folder / kSummaryFile);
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
                               journal.Commit(result, episode);
                               history.Add(episode);
                               progress.advance(result.episode, episodes(),
                                                "return " + Rounded(result.total_reward));
                             }};
    curve = RunEpisodes(task(), *agent_, run, std::move(curve));
    agent_->model().Save(folder / "model.knr");

    JobResult result{.report = RunReport(Config(), task(), agent_->model(), curve, history),
                     .table = ShortTable(curve)};
    std::int64_t steps = 0;
    for (const EpisodeResult& episode : curve) steps += episode.steps;
    Summary& summary = result.summary;
    summary.Set("task", task_name());
    summary.Set("returns", Column(curve, &EpisodeResult::total_reward));
    if (task().success) summary.Set("successes", history.successes());
    if (oracle_) summary.Set("oracle_returns", Column(curve, &EpisodeResult::oracle_reward));
    summary.Set("cumulative_regret", curve.back().cumulative_regret);
    summary.Set("steps", steps);
    summary.Set("beta", curve.back().beta);
    summary.Set("beta_kind", agent_->model().ball_is_valid() ? "valid" : "plug-in");
    return result;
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
