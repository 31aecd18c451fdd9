#include "run_job.h"

#include "core/require.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/journal.h"
#include "experiment/result_folder.h"
#include "knr/agent/tabular_agent.h"
#include "knr/core/limits.h"
#include "knr/experiment/oracle.h"
#include "run_result.h"

namespace knr {
namespace {

// Whether the controls of its episodes, applied again, rebuild the controller. One of the user's
// may also keep something of what it does while it acts, as an agent under limits does.
bool CanReplay(const Controller& controller) {
  const auto* agent = dynamic_cast<const Agent*>(&controller);
  return agent ? !agent->options().explorer && !agent->problem().is_guarded() &&
                     agent->problem().period == 0
               : dynamic_cast<const TabularAgent*>(&controller) != nullptr;
}

}  // namespace

Experiment::Experiment(const std::string& command, const Registry& registry,
                       const Settings& settings)
    : TaskJob(command, registry, settings, 10) {
  // The controller decides which other keys there are.
  if (settings.contains("agent.name")) agent_name_ = ToString(settings.at("agent.name"));
  maker_ = registry.MakeController(agent_name_);
  Resolve(settings, options_.seed);
  if (!settings.contains("agent.name")) maker_ = registry.MakeController(agent_name_);
  if (total_steps_ > 0 && !settings.contains("episodes"))
    set_episodes(std::min(total_steps_, kMaxEpisodes));
  // Under model.repeat or agent.value the agent's horizon is shorter than the oracle's. The option
  // then stays 0, so that each takes its own.
  if (options_.Horizon(task().problem.horizon) == Oracle::HorizonOf(task())) {
    options_.planner.horizon = Oracle::HorizonOf(task());
  }

  Problem problem = task().problem;
  AgentOptions options = options_;
  problem.prior = ResolvePrior(registry, options.model, options.seed);
  make_planner_ = registry.planner(options.planner.name);
  controller_ = maker_.make(problem, options, make_planner_);
  Require(controller_ != nullptr, "the factory of \"{}\" returned null", agent_name_);
  if (std::optional<Model> model = LoadModel(problem.prior)) {
    auto* agent = dynamic_cast<Agent*>(controller_.get());
    if (!agent) Fail("\"{}\" cannot start from a saved model here", agent_name_);
    agent->SetModel(std::move(*model));
  }
}

void Experiment::List(Fields& fields) {
  TaskJob::List(fields);
  fields.Add(
      "total_steps", total_steps_, 0, 1'000'000'000,
      "Ends the run after so many steps in all, in place of a number of episodes; 0 for none.");
  fields.Add("oracle", oracle_, "Whether to run the oracle, which regret needs.");
  fields.Add("label", label_, "What reports call this run, and the others of the same label.");
  fields.Add("agent.name", agent_name_,
             "thompson, optimistic, mean or random; the baselines epsilon-greedy, "
             "explore-then-commit, ensemble or fallback; or a registered name.");
  maker_.list(fields);
  options_.ListAllButName(fields);
}

JobResult Experiment::Run(const std::filesystem::path& folder, const Progress& progress) {
  Journal journal(folder, task().problem, Sources(), CanReplay(*controller_));
  if (!journal.set_aside().empty()) {
    const RegretCurve earlier = ReadEpisodes(journal.set_aside() / kEpisodesFile);
    set_episodes(std::max(episodes(), static_cast<int>(earlier.size())));  // a run never shrinks
    progress.warn(
        "this run cannot go on with the same numbers, so it is computed again; the old files are "
        "in " +
        journal.set_aside().string());
  }
  Resume(journal, progress);
  set_episodes(std::max(episodes(), static_cast<int>(curve_.size())));
  std::filesystem::remove(folder / kSummaryFile);
  if (ReadConfig(folder / kConfigFile) != Config()) {
    WriteFile(folder / kConfigFile, FormatConfig(Config()));
  }
  Play(&journal, progress);
  return Conclude(folder);
}

void Experiment::Resume(const Journal& journal, const Progress& progress) {
  std::unique_ptr<Environment> environment;
  const auto* agent = dynamic_cast<const Agent*>(controller_.get());
  curve_ = journal.Replay([&](const EpisodeResult& result, ConstMatrixRef controls) {
    progress.CheckStop();
    if (!environment) environment = MakeEnvironment(task());
    const Episode episode =
        ReplayEpisode(*environment, *controller_, options_.seed, result.episode, controls);
    Require(episode.Return() == result.total_reward &&
                (!agent || agent->model().posterior().InformationGain() == result.information_gain),
            "cannot resume: episode {} does not replay as recorded, so the task, the model or knr "
            "has changed. Removing the run's checkpoint.knr has it computed again",
            result.episode);
    history_.Add(episode);
  });
}

void Experiment::Play(Journal* journal, const Progress& progress) {
  std::int64_t steps = 0;
  for (const EpisodeResult& result : curve_) steps += result.steps;
  const auto advance = [&](const std::string& note) {
    total_steps_ > 0 ? progress.advance(steps, total_steps_, note)
                     : progress.advance(std::ssize(curve_), episodes(), note);
  };
  const auto on_episode = [&](const EpisodeResult& result, const Episode& episode) {
    steps += result.steps;
    if (journal)
      journal->Commit(result, episode, result.episode == episodes() || steps == total_steps_);
    history_.Add(episode);
    curve_.push_back(result);
    advance("return " + Rounded(result.total_reward));
  };
  advance("");
  RunEpisodes(task(), *controller_,
              {.episodes = episodes(),
               .seed = options_.seed,
               .oracle = oracle_,
               .on_step = [&] { progress.CheckStop(); },
               .on_episode = on_episode,
               .total_steps = total_steps_,
               .planner = options_.planner,
               .make_planner = make_planner_},
              curve_);
}

JobResult Experiment::Conclude(const std::filesystem::path& folder) {
  return FinishRun(folder, Config(), task(), *controller_, curve_, history_);
}

void Experiment::FinishEarly(const std::filesystem::path& folder) {
  if (curve_.empty()) return;
  set_episodes(static_cast<int>(curve_.size()));
  WriteFile(folder / kConfigFile, FormatConfig(Config()));
  Finish(folder, Config(), Sources(), Seconds(), Conclude(folder));
}

}  // namespace knr
