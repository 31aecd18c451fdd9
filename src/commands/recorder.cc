#include "knr/experiment/recorder.h"

#include "core/stopwatch.h"
#include "experiment/config.h"
#include "experiment/journal.h"
#include "experiment/result_folder.h"
#include "run_result.h"

namespace knr {

struct Recorder::State {
  State(const std::filesystem::path& path, const Problem& problem)
      : folder(path),
        lock(ClaimFolder(path, false)),
        task{problem, nullptr, nullptr},
        journal(path, problem, {}),
        history(task) {}

  std::filesystem::path folder;
  FileLock lock;
  Task task;
  Journal journal;
  RunHistory history;
  Settings config;
  RegretCurve curve;
  Stopwatch stopwatch;
};

Recorder::Recorder(const std::filesystem::path& folder, const std::string& task_name,
                   const Agent& agent)
    : state_(std::make_unique<State>(folder, agent.problem())) {
  AgentOptions options = agent.options();
  options.planner.horizon = agent.problem().horizon;
  state_->config = FieldsOf("", options).Get();
  state_->config.insert({{"command", "learn"}, {"task.name", task_name}});
  WriteFile(folder / kConfigFile, FormatConfig(state_->config));
}

Recorder::~Recorder() = default;

void Recorder::Add(const Agent& agent, const Episode& episode, double seconds,
                   double oracle_reward) {
  AppendResult(agent, episode, seconds, oracle_reward, state_->curve);
  state_->journal.Commit(state_->curve.back(), episode);
  state_->history.Add(episode);
}

void Recorder::Finish(const Agent& agent) {
  State& s = *state_;
  if (s.curve.empty()) return;
  s.config["episodes"] = std::ssize(s.curve);
  WriteFile(s.folder / kConfigFile, FormatConfig(s.config));
  knr::Finish(s.folder, s.config, {}, s.stopwatch.Seconds(),
              FinishRun(s.folder, s.config, s.task, agent, s.curve, s.history));
}

}  // namespace knr
