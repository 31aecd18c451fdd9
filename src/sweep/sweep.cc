// `knr sweep`: a grid of runs, each in a folder of its own.
#include "sweep.h"

#include <mutex>

#include "commands/commands.h"
#include "core/require.h"
#include "core/stopwatch.h"
#include "experiment/result_folder.h"
#include "experiment/sources.h"
#include "knr/core/simd.h"
#include "knr/core/threads.h"
#include "knr/experiment/sweep.h"
#include "report/comparison.h"
#include "slurm.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

constexpr char kErrorFile[] = "error.txt";
constexpr char kSourcesFile[] = "sources.toml";

// Tries each value of the grid once, so that a misspelt name is refused before anything runs. A
// combination that cannot work is left to fail as a run, unless none works. Returns one that does,
// and adds the sources of all that do.
std::unique_ptr<Job> CheckGrid(const Registry& registry, const SweepFile& sweep,
                               Settings& sources) {
  std::vector<int> indices = {0};
  int stride = sweep.runs();
  for (const auto& [key, values] : sweep.grid) {
    stride /= static_cast<int>(values.size());
    for (int i = 1; i < std::ssize(values); ++i) {
      if (i == 1 || std::holds_alternative<std::string>(values[i])) indices.push_back(i * stride);
    }
  }
  indices.push_back(sweep.runs() - 1);
  std::unique_ptr<Job> job;
  for (size_t i = 0; i < indices.size(); ++i) {
    try {
      job = MakeJob(registry, sweep.command, sweep.RunSettings(indices[i]));
      sources.insert(job->Sources().begin(), job->Sources().end());
    } catch (const UnknownName&) {
      throw;
    } catch (const Error&) {
      if (!job && i + 1 == indices.size()) throw;
    }
  }
  return job;
}

// A sweep may gain values and episodes, but what has run must keep its meaning.
void RequireSameSweep(const SweepFile& sweep, const fs::path& folder) {
  const auto options = [](const SweepFile& file) {
    Settings settings = file.fixed;
    settings["command"] = file.command;
    for (const auto& [key, values] : file.grid) settings[FullKey(key)] = "in the grid";
    return settings;
  };
  const ConfigEntries entries = ReadEntries(folder / kConfigFile);
  Require(
      std::any_of(entries.begin(), entries.end(), [](auto& e) { return e.first == "slurm.cores"; }),
      "the folder {} is not empty, and holds no sweep", folder.string());
  RequireSameOptions(options(SweepFile::Read(folder / kConfigFile)), options(sweep), folder);
}

// Refuses if a file has changed since an earlier call, and else notes the new ones.
void KeepSources(Settings sources, const fs::path& folder) {
  if (fs::exists(folder / kSourcesFile)) {
    Settings saved = ReadConfig(folder / kSourcesFile);
    RequireSameSources(saved, sources, folder);
    sources.merge(saved);
  }
  std::string text;
  for (const auto& [key, value] : sources) {
    text += std::format("{} = {}\n", FormatKey(key), FormatValue(value));
  }
  if (!text.empty()) WriteFile(folder / kSourcesFile, text);
}

// Leaves the error in the run's folder, unless another process has that. A folder that cannot be
// written to is often the very cause, and must not stop the other runs.
void NoteFailure(const fs::path& run, const std::string& error) try {
  fs::create_directories(run);
  const FileLock ours(run / kLockFile, FileLock::Mode::kExclusive);
  if (ours.held()) WriteFile(run / kErrorFile, error);
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller reports the error
}

bool IsFinished(const fs::path& folder, const Settings& settings) {
  if (!fs::exists(folder / kSummaryFile)) return false;
  const auto episodes = [](Settings options) {
    return ToNumber(ParseValue(ToString(options["episodes"]))).value_or(0);
  };
  return !settings.contains("episodes") ||
         episodes(ReadConfig(folder / kConfigFile)) >= episodes(settings);
}

// Runs this shard's unfinished runs, and returns how many failed.
int RunShard(const Registry& registry, const SweepFile& sweep, const SweepRequest& request,
             const Settings& sources, const fs::path& folder, const Progress& progress) {
  const int count = (sweep.runs() - request.shard + request.shards) / request.shards;
  std::mutex mutex;
  int done = 0, failed = 0;
  progress.advance(0, count, "");
  ParallelFor(count, [&](int i, int) {
    progress.CheckStop();
    const int index = request.shard - 1 + i * request.shards;
    const std::string name = sweep.RunName(index);
    const JobRequest run{sweep.command, sweep.RunSettings(index), folder / name, true};
    std::string error;
    try {
      if (fs::is_directory(run.folder)) fs::remove(run.folder / kErrorFile);
      if (!IsFinished(run.folder, run.settings))
        RunInFolder(registry, run, sources, {.stop = progress.stop});
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& failure) {
      error = failure.what();
      NoteFailure(run.folder, error);
    }
    const std::lock_guard lock(mutex);
    if (!error.empty()) progress.warn(std::format("{} failed: {}", name, error));
    failed += error.empty() ? 0 : 1;
    progress.advance(++done, count, name);
  });
  return failed;
}

JobResult CompareRuns(const std::vector<fs::path>& folders, std::vector<std::string> keys,
                      const fs::path& folder) {
  std::vector<RunData> runs = LoadRuns(folders);
  if (std::ranges::contains(VaryingKeys(runs), "version")) keys.emplace_back("version");
  return Compare("knr sweep", std::move(runs), keys, folder);
}

JobResult Collect(const SweepFile& sweep, const fs::path& folder) {
  constexpr size_t kMostFailuresShown = 100;
  std::vector<fs::path> finished;
  TextTable failures = {{"failed run", "error"}};
  for (int index = 0; index < sweep.runs(); ++index) {
    const fs::path run = folder / sweep.RunName(index);
    if (fs::exists(run) && !fs::is_directory(run)) {
      failures.push_back({run.filename(), run.string() + " is not a folder"});
    } else if (fs::exists(run / kErrorFile)) {
      failures.push_back({run.filename(), ReadFile(run / kErrorFile, 1 << 20)});
    } else if (fs::exists(run / kSummaryFile)) {
      finished.push_back(run);
    }
  }
  std::vector<std::string> keys;
  for (const auto& [key, values] : sweep.grid) keys.push_back(key);
  const auto is_planner = [](const std::string& key) { return FullKey(key) == "planner.name"; };
  if (sweep.command == "plan" && std::none_of(keys.begin(), keys.end(), is_planner)) {
    keys.emplace_back("planner");
  }
  JobResult result = CompareRuns(finished, keys, folder);
  const std::int64_t failed = std::ssize(failures) - 1;
  const std::int64_t pending = sweep.runs() - std::ssize(finished) - failed;
  result.summary.Set("runs", sweep.runs());
  result.summary.Set("finished", std::ssize(finished));
  result.summary.Set("failed", failed);
  result.summary.Set("pending", pending);
  for (int i = 0; i < failed; ++i) {
    result.summary.Set({"failures", failures[i + 1][0]}, failures[i + 1][1]);
  }
  if (failed + pending > 0) {
    result.report.Heading(std::format("{} runs failed, and {} have not finished", failed, pending));
    failures.resize(std::min(failures.size(), kMostFailuresShown + 1));
    if (failed > 0) result.report.Table(failures);
  }
  result.failed = failed > 0;
  return result;
}

Outcome Execute(const Registry& registry, SweepFile sweep, const SweepRequest& request,
                const Progress& progress) {
  const Stopwatch stopwatch;
  Require(request.shard >= 1 && request.shard <= request.shards,
          "--shard is {}/{}; it must be I/N with I from 1 to N", request.shard, request.shards);
  Settings sources;
  const std::unique_ptr<Job> sample = CheckGrid(registry, sweep, sources);
  PinInstructionSet(sample->simd());
  sweep.fixed.erase("threads");  // they are the process's, and differ between shards

  const fs::path folder = request.folder.empty() ? "runs" / request.file.stem() : request.folder;
  // Shards share the folder, and each run's own lock keeps them apart. Jobs may start while their
  // submitter is still here.
  const bool alone = request.shards == 1 && request.run && request.collect && !request.slurm;
  const FileLock lock =
      ClaimFolder(folder, true, alone ? FileLock::Mode::kExclusive : FileLock::Mode::kShared);
  if (fs::exists(folder / kConfigFile)) RequireSameSweep(sweep, folder);
  if (alone) RemovePartialFiles(folder);
  // The configuration marks the folder as a sweep's, so a new one gets it before any other file.
  if (!fs::exists(folder / kConfigFile)) WriteFile(folder / kConfigFile, sweep.Toml());
  if (request.run) KeepSources(sources, folder);
  WriteFile(folder / kConfigFile, sweep.Toml());
  if (request.slurm) return SubmitToSlurm(sweep, folder, request.program);

  Outcome outcome{folder, "", {}};
  WithThreads(sample->threads(), [&] {
    const int failed =
        request.run ? RunShard(registry, sweep, request, sources, folder, progress) : 0;
    if (request.collect) {
      // Shards collect in turn, so the last to do so sees every run.
      const FileLock turn(folder / ".collect", FileLock::Mode::kWait);
      JobResult result = Collect(sweep, folder);
      Settings config = sweep.fixed;
      config["command"] = "sweep";
      outcome = Finish(folder, config, sources, stopwatch.Seconds(), std::move(result));
    } else {
      Summary summary;
      summary.Set("runs", sweep.runs());
      summary.Set("failed", failed);
      outcome.summary = summary.Json();
    }
    if (request.run) outcome.failed = failed > 0;
  });
  return outcome;
}

}  // namespace

Outcome RunSweep(const Registry& registry, const SweepRequest& request, const Progress& progress) {
  return Execute(registry, SweepFile::Read(request.file, request.settings), request, progress);
}

Outcome Sweep(const Registry& registry, const SweepOptions& options, const fs::path& folder) {
  Require(!folder.empty(), "a sweep needs a folder");
  ConfigEntries entries = {{"command", {options.command}}};
  for (const auto& [key, value] : options.fixed) entries.push_back({"fixed." + key, {value}});
  for (const auto& [key, values] : options.grid) entries.emplace_back("grid." + key, values);
  std::string failure;
  Outcome outcome =
      Execute(registry, SweepFile::FromEntries(entries), {.file = {}, .folder = folder},
              {.warn = [&](const std::string& text) { failure = text; }});
  if (outcome.failed) throw std::runtime_error(failure);
  return outcome;
}

Outcome CollectRuns(const std::vector<fs::path>& runs, const std::vector<std::string>& keys,
                    const fs::path& folder) {
  const Stopwatch stopwatch;
  const FileLock turn(folder / ".collect", FileLock::Mode::kWait);
  JobResult result = CompareRuns(runs, keys, folder);
  result.summary.Set("runs", std::ssize(runs));
  result.summary.Set("failed", 0);
  return Finish(folder, {{"command", "sweep"}}, {}, stopwatch.Seconds(), std::move(result));
}

}  // namespace knr
