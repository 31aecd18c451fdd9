// `knr plan`: the planner benchmark. Every planner meets the same starts and the same noise.
#include <algorithm>
#include <numeric>

#include "core/require.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "knr/core/repeated.h"
#include "knr/core/statistics.h"
#include "report/run_report.h"
#include "task_job.h"

namespace knr {
namespace {

struct Benchmark {
  Vector returns, seconds;
  std::int64_t iterations = 0;
};

class Planning final : public TaskJob {
 public:
  Planning(const Registry& registry, const Settings& settings)
      : TaskJob("plan", registry, settings, 5) {
    Resolve(settings, seed_);
    Require(!task().environment, "{} can only be stepped, so there is nothing to plan on",
            task_name());
    if (task().open_loop) {  // from zero controls to convergence
      options_.iterations = 200;
      options_.search = 0;
      Apply(settings);
    }
    const Problem& problem = task().problem;
    const SavedCritic critic = LoadCritic();
    mpc_ = {model_options_.Settled().repeat, critic.value, critic.policy};
    ModelOptions model_options = model_options_;
    if (const std::optional<Model> model =
            LoadModel(ResolvePrior(registry, model_options, seed_))) {
      Require(model->history().length() == 0,
              "a model with a history or a delay serves `knr run`, not `knr plan`. Fit it with "
              "model.history=0 to plan on it here");
      model_ = model->MeanDynamics();
      mpc_.repeat = model_options_.repeat = model->repeat();
    } else {
      model_ = Repeated(task().planning_model, mpc_.repeat);
    }
    options_.horizon = critic.Horizon({.model = model_options_, .planner = options_},
                                      task().open_loop ? problem.steps : problem.horizon);

    const std::vector<std::string> names = SplitNames(options_.name);
    Require(!names.empty(), "no planner is given");
    for (const std::string& name : names) {
      Require(std::count(names.begin(), names.end(), name) == 1, "the planner {} is given twice",
              name);
      PlannerOptions options = options_;
      options.name = name;
      planners_.emplace_back(name, registry.planner(name)(problem.controls, options));
    }
  }

  void List(Fields& fields) override {
    TaskJob::List(fields);
    fields.Add("seed", seed_, "Every random number follows from it.");
    fields.AddSection("model", model_options_);
    fields.AddSection("planner", options_);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    WriteFile(folder / kConfigFile, FormatConfig(Config()));
    JobResult result{.report = Page("knr plan " + task_name()),
                     .table = {{"planner", "mean return", "worst return", "median ms a step",
                                "99th percentile", "ms an iteration"}}};
    Chart tradeoff{.title = "Return against planning time",
                   .x_label = "milliseconds a step: median (dot) to 99th percentile",
                   .y_label = "mean return",
                   .log_x = true};
    Chart returns{.title = "Return of each episode", .x_label = "episode", .y_label = "return"};
    std::vector<Replay> replays;
    progress.advance(0, episodes() * std::ssize(planners_), "");
    for (int index = 0; index < std::ssize(planners_); ++index) {
      const std::string& name = planners_[index].first;
      RunHistory history(task());
      const Benchmark run = Measure(index, folder / SafeName(name), history, progress);
      const double mean = Mean(run.returns), median = Quantile(run.seconds, 0.5);
      const double slowest = Quantile(run.seconds, 0.99);
      const double per_iteration = std::accumulate(run.seconds.begin(), run.seconds.end(), 0.0) /
                                   static_cast<double>(run.iterations);
      const auto set = [&](const char* key, Summary::Entry entry) {
        result.summary.Set({"planners", name, key}, std::move(entry));
      };
      set("returns", run.returns);
      if (task().success) set("successes", history.successes());
      set("iterations", run.iterations);
      set("seconds_per_iteration", per_iteration);
      set("median_seconds_per_step", median);
      set("p99_seconds_per_step", slowest);
      result.table.push_back({name, Rounded(mean), Rounded(Quantile(run.returns, 0)),
                              Rounded(1e3 * median), Rounded(1e3 * slowest),
                              Rounded(1e3 * per_iteration)});
      tradeoff.series.push_back({name, {1e3 * median}, {mean}, index, Stroke::kDots});
      tradeoff.series.push_back({"", {1e3 * median, 1e3 * slowest}, {mean, mean}, index});
      returns.series.push_back({name, Counting(1, episodes()), run.returns, index});
      replays.push_back({name + ", last episode", history.last()});
    }
    Page& page = result.report;
    page.Paragraph(model_ ? "Planning on a model, and acting on the true system."
                          : "Planning on the true dynamics.");
    page.Table(result.table);
    page.Figure(tradeoff);
    page.Figure(returns);
    AddReplays(task().scene, replays, page);
    page.Options(Config());
    return result;
  }

 private:
  Benchmark Measure(int index, const std::filesystem::path& folder, RunHistory& history,
                    const Progress& progress) {
    const auto& [name, planner] = planners_[index];
    // The first query starts the threads and sizes the working memory, so it is not timed.
    const Simulation start(task(), seed_, 1);
    MpcController(task(), *planner, model_.get(), mpc_).ControlAt(start.state(), start.cost(), 0);
    Benchmark run;
    std::string rows = EpisodesHeader(), trajectories = TrajectoriesHeader(task().problem);
    for (int number = 1; number <= episodes(); ++number) {
      const auto [episode, seconds, iterations] = RunPlanner(
          task(), *planner, model_.get(), seed_, number, [&] { progress.CheckStop(); }, mpc_);
      run.returns.push_back(episode.Return());
      run.seconds.insert(run.seconds.end(), seconds.begin(), seconds.end());
      run.iterations += iterations;
      history.Add(episode);
      rows += EpisodesRow({.episode = number,
                           .steps = episode.steps(),
                           .total_reward = episode.Return(),
                           .seconds = std::accumulate(seconds.begin(), seconds.end(), 0.0)});
      trajectories += TrajectoryRows(number, episode);
      progress.advance(std::int64_t{index} * episodes() + number,
                       episodes() * std::ssize(planners_),
                       std::format("{} return {}", name, Rounded(episode.Return())));
    }
    std::filesystem::create_directories(folder);
    WriteFile(folder / kTrajectoriesFile, trajectories);
    WriteFile(folder / kEpisodesFile, rows);
    return run;
  }

  std::uint64_t seed_ = 0;
  PlannerOptions options_;
  ModelOptions model_options_;  // for `repeat`, and the registered features of a saved model
  DynamicsPtr model_;
  MpcOptions mpc_;
  std::vector<std::pair<std::string, std::unique_ptr<Planner>>> planners_;
};

}  // namespace

std::unique_ptr<Job> MakePlanJob(const Registry& registry, const Settings& settings) {
  return std::make_unique<Planning>(registry, settings);
}

}  // namespace knr
