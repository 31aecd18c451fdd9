#include "job.h"

#include "commands.h"
#include "core/require.h"
#include "experiment/config.h"
#include "experiment/result_folder.h"
#include "experiment/sources.h"
#include "knr/core/limits.h"
#include "knr/core/simd.h"
#include "knr/core/threads.h"
#include "run_job.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

std::unique_ptr<Job> MakeOrResume(const Registry& registry, const JobRequest& request) {
  Require(!request.resume || !request.folder.empty(),
          "--resume needs the run's folder, as --out DIR");
  if (!request.resume || !fs::exists(request.folder / kConfigFile)) {
    return MakeJob(registry, request.command, request.settings);
  }
  const Settings saved = ReadConfig(request.folder / kConfigFile);
  Settings settings = request.settings;
  settings["command"] = request.command;
  for (const char* key : {"command", "task.name"}) {  // they decide which other keys there are
    if (saved.contains(key) && settings.contains(key) && !IsTaskFile(ToString(settings.at(key)))) {
      RequireSameOptions({{key, saved.at(key)}}, {{key, settings.at(key)}}, request.folder);
    }
  }
  settings.insert(saved.begin(), saved.end());
  std::unique_ptr<Job> job = MakeJob(registry, request.command, settings);
  // Through a job, so that an option that is newer than the folder has its default.
  RequireSameOptions(MakeJob(registry, request.command, saved)->Config(), job->Config(),
                     request.folder);
  return job;
}

}  // namespace

std::unique_ptr<Job> ResolveJob(const Registry& registry, const JobRequest& request) {
  std::unique_ptr<Job> job = MakeOrResume(registry, request);
  if (!request.sources.empty()) job->AddToSources(request.sources);
  return job;
}

Outcome ExecuteJob(Job& job, const JobRequest& request, const Progress& progress) {
  const Settings config = job.Config();
  const Settings& sources = job.Sources();
  const auto task = config.find("task.name");
  const fs::path folder =
      request.folder.empty()
          ? NewFolder(request.command +
                      (task == config.end()
                           ? ""
                           : "-" + fs::path(ToString(task->second)).stem().string()))
          : request.folder;
  const FileLock lock = ClaimFolder(folder, request.resume);
  RemovePartialFiles(folder);
  if (!fs::exists(folder / kConfigFile)) WriteFile(folder / kConfigFile, FormatConfig(config));

  JobResult result = job.Run(folder, progress);
  return Finish(folder, config, sources, job.Seconds(), std::move(result));
}

Fields Job::AllFields() {
  Fields fields;
  fields.Add("command", command_, "The command that these options are for.");
  fields.Add("threads", threads_, 0, kMaxThreads,
             "0 means one a core. Results do not depend on it.");
  fields.Add("simd", simd_,
             "The instruction set: auto, avx512, avx2, sse4, neon or scalar. Pin it for the same "
             "bits on different CPUs.");
  List(fields);
  return fields;
}

const Settings& Job::Sources() {
  if (!sources_) AddSources(sources_.emplace());
  return *sources_;
}

void Job::AddToSources(const Settings& more) {
  Settings all = Sources();
  all.insert_range(more);
  sources_ = std::move(all);
}

void Job::AddSources(Settings& sources) {
  // These are never resumed or pooled, and their inputs may be huge.
  if (command_ == "fit" || command_ == "score" || command_ == "report") return;
  for (const auto& [key, value] : Config()) {
    if (key.starts_with("inputs.") || key == "model.file" || key.ends_with("safe")) {
      AddFileSource(ToString(value), sources);
    }
  }
}

void Job::Apply(const Settings& settings) {
  if (const auto given = settings.find("command"); given != settings.end()) {
    Require(ToString(given->second) == command_, "these options are for `knr {}`, not `knr {}`",
            ToString(given->second), command_);
  }
  AllFields().Set(settings);
}

std::vector<std::string> Job::InputsOf(const Settings& settings) {
  size_t count = 0;
  while (settings.contains(std::format("inputs.{}", count + 1))) ++count;
  std::vector<std::string> inputs(count);
  for (size_t i = 0; i < count; ++i)
    inputs[i] = ToString(settings.at(std::format("inputs.{}", i + 1)));
  return inputs;
}

void Job::ListInputs(std::vector<std::string>& inputs, Fields& fields) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    fields.Add(std::format("inputs.{}", i + 1), inputs[i], "A path to read; inputs.2 is the next.");
  }
}

std::unique_ptr<Job> MakeJob(const Registry& registry, const std::string& command,
                             const Settings& settings) {
  // `learn` is a run with parts that are written in Python, which the command cannot make again.
  if (command == "run" || command == "learn")
    return std::make_unique<Experiment>(command, registry, settings);
  if (command == "plan") return MakePlanJob(registry, settings);
  if (command == "fit") return MakeFitJob(registry, settings);
  if (command == "score") return MakeScoreJob(registry, settings);
  if (command == "adapt") return MakeAdaptJob(registry, settings);
  if (command == "certify") return MakeCertifyJob(registry, settings);
  if (command == "imitate") return MakeImitateJob(registry, settings);
  if (command == "report") return MakeReportJob(registry, settings);
  FailUnknown("command", command,
              {"run", "plan", "fit", "score", "adapt", "certify", "imitate", "report"});
}

void RequireSameOptions(const Settings& saved, const Settings& wanted, const fs::path& folder) {
  Settings all = saved;
  all.insert(wanted.begin(), wanted.end());
  for (const auto& [key, value] : all) {
    // A run's checkpoint knows which instruction set was really used.
    if (key == "episodes" || key == "threads" || key == "simd") continue;
    const auto before = saved.find(key), now = wanted.find(key);
    if (before != saved.end() && now != wanted.end() && SameValue(before->second, now->second))
      continue;
    Fail("cannot resume {}: {} was {} and is now {}, which would change the results",
         folder.string(), key, before == saved.end() ? "not set" : FormatValue(before->second),
         now == wanted.end() ? "not set" : FormatValue(now->second));
  }
}

Outcome Finish(const fs::path& folder, const Settings& config, const Settings& sources,
               double seconds, JobResult result) {
  result.summary.Set("command", config.at("command"));
  if (config.contains("task.name")) result.summary.Set("task", config.at("task.name"));
  result.summary.Set("seed", config.contains("seed") ? config.at("seed") : Value(0));
  result.summary.Set("seconds", seconds);
  for (const auto& [key, value] : sources) result.summary.Set({"sources", key}, value);
  Outcome outcome{folder, result.summary.Json(), result.table, result.failed, result.note};
  WriteFile(folder / kReportFile, result.report.Html());
  WriteFile(folder / kSummaryFile, outcome.summary);
  return outcome;
}

Outcome RunInFolder(const Registry& registry, const JobRequest& request, const Settings& sources,
                    const Progress& progress) {
  const std::unique_ptr<Job> job = ResolveJob(registry, request);
  RequireSameSources(sources, job->Sources(), request.folder);
  return ExecuteJob(*job, request, progress);
}

Outcome RunJob(const Registry& registry, const JobRequest& request, const Progress& progress) {
  // Making a job already computes, so it is made again once the instruction set is known.
  std::unique_ptr<Job> job = ResolveJob(registry, request);
  const std::string before = InstructionSet();
  PinInstructionSet(job->simd());
  if (InstructionSet() != before) job = ResolveJob(registry, request);
  Outcome outcome;
  WithThreads(job->threads(), [&] { outcome = ExecuteJob(*job, request, progress); });
  return outcome;
}

Outcome ListTasks(const Registry& registry) {
  Summary summary;
  TextTable table = {{"task", "states", "controls", "steps", "description"}};
  for (const auto& [name, entry] : registry.tasks()) {
    const Problem problem = entry.create().make(0).problem;
    const std::vector<Value> row = {name, problem.observations.size(), problem.controls.size(),
                                    problem.steps, entry.description};
    table.emplace_back();
    for (size_t j = 0; j < row.size(); ++j) {
      table.back().push_back(ToString(row[j]));
      if (j > 0) summary.Set({"tasks", name, table[0][j]}, row[j]);
    }
  }
  std::string note;
  for (const auto& [command, systems] : registry.OtherSystems()) {
    for (const auto& [name, description] : systems) {
      summary.Set({"systems", command, name}, description);
      note += std::format("{}{:<26} {}", note.empty() ? "" : "\n",
                          std::format("knr {} {}", command, name), description);
    }
  }
  return {{}, summary.Json(), table, false, note};
}

std::string DescribeOptions(const Registry& registry, const std::string& command,
                            const Settings& settings) {
  const std::unique_ptr<Job> job = command == "fit" || command == "score"
                                       ? MakeEmptyLogJob(command)
                                       : MakeJob(registry, command, settings);
  const Fields fields = job->AllFields();
  std::string text = "| key | value | allowed | meaning |\n|---|---|---|---|\n";
  for (const Fields::Field& field : fields.all()) {
    text += std::format("| `{}` | `{}` | {} | {} |\n", field.key, FormatValue(field.get()),
                        field.allowed, field.help);
  }
  return text;
}

}  // namespace knr
