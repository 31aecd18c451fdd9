#include "slurm.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "../result_folder.h"
#include "../summary.h"
#include "knr/core/internal/require.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

// One word for the shell, whatever the text holds.
std::string Quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// What the command prints. Its errors go to the user's terminal.
std::string OutputOf(const std::string& command) {
  std::string output;
  std::FILE* pipe = popen(command.c_str(), "r");
  for (int c = 0; pipe && (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  if (!pipe || pclose(pipe) != 0) throw std::runtime_error("this Slurm command failed: " + command);
  return output;
}

// An array's indices must be below the cluster's MaxArraySize, and a site may limit their number.
int MostJobs() {
  const std::string config = OutputOf("scontrol show config");
  long most = kMaxSweepRuns;
  for (const char* name : {"MaxArraySize", "max_array_tasks"}) {
    const size_t equals = config.find('=', config.find(name));
    if (equals != config.npos)
      most = std::clamp(std::strtol(&config[equals + 1], nullptr, 10), 1L, most);
  }
  return static_cast<int>(most);
}

// What both jobs ask for. Slurm has quoting rules of its own, so nothing that would need quotes is
// let in.
std::vector<std::string> Resources(const SlurmOptions& options) {
  std::vector<std::string> flags = {fmt::format("--cpus-per-task={}", options.cores)};
  const std::pair<const char*, const std::string&> lines[] = {{"partition", options.partition},
                                                              {"time", options.time},
                                                              {"mem", options.memory},
                                                              {"account", options.account}};
  for (const auto& [name, value] : lines) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) ||
             std::string_view("_-.,:+@").find(static_cast<char>(c)) != std::string_view::npos;
    };
    Require(std::all_of(value.begin(), value.end(), is_plain),
            "Slurm's {} is \"{}\"; it may hold only letters, digits and _-.,:+@", name, value);
    if (!value.empty()) flags.push_back(fmt::format("--{}={}", name, value));
  }
  return flags;
}

// Returns the job's id. Its log goes beside the script, under the pattern `log`.
std::string Submit(const fs::path& script, const std::vector<std::string>& resources,
                   const std::string& text, const std::string& log, const std::string& flags) {
  std::string folder;  // as a pattern that stands for itself
  for (const char c : script.parent_path().string()) folder.append(c == '%' ? 2 : 1, c);
  Require(folder.find('\\') == folder.npos, "Slurm cannot log to {}, which has a backslash",
          folder);
  WriteFile(script,
            fmt::format("#!/bin/sh\n#SBATCH {}\n{}", fmt::join(resources, "\n#SBATCH "), text));
  // On the command line too, since SBATCH_PARTITION and the like would override the script.
  const std::string output =
      OutputOf(fmt::format("sbatch --parsable --output={} {} {} {}", Quoted(folder + "/" + log),
                           fmt::join(resources, " "), flags, Quoted(script)));
  // A site's wrapper may print lines before it.
  const std::string line = output.substr(output.rfind('\n', output.size() - 2) + 1);
  std::string id = line.substr(0, line.find_first_not_of("0123456789"));
  if (id.empty()) throw std::runtime_error("sbatch gave no job id, but: " + output);
  return id;
}

}  // namespace

Outcome SubmitToSlurm(const SweepFile& sweep, const fs::path& folder,
                      std::vector<std::string> program) {
  const std::vector<std::string> resources = Resources(sweep.slurm);
  const int jobs = std::min({sweep.runs(), sweep.slurm.jobs, MostJobs()});
  const fs::path absolute = fs::absolute(folder), scripts = absolute / "slurm";
  fs::create_directories(scripts);
  if (program.empty()) program = {fs::read_symlink("/proc/self/exe")};
  for (std::string& word : program) word = Quoted(word);
  const std::string command = fmt::format(
      "cd {} || exit\nexec {} sweep {} --out {} --threads {}", Quoted(fs::current_path()),
      fmt::join(program, " "), Quoted(absolute / kConfigFile), Quoted(absolute), sweep.slurm.cores);
  const std::string array =
      Submit(scripts / "array.sh", resources,
             fmt::format("#SBATCH --job-name=knr-sweep\n#SBATCH --array=0-{}\n"
                         "{} --no-collect --shard \"$((SLURM_ARRAY_TASK_ID + 1))/{}\"\n",
                         jobs - 1, command, jobs),
             "%A_%a.log", "");
  std::string report;
  try {
    report = Submit(scripts / "report.sh", resources,
                    fmt::format("#SBATCH --job-name=knr-report\n{} --collect\n", command), "%j.log",
                    "--dependency=afterany:" + array);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{}\nThe runs were submitted, as job {}; when they end, use --collect",
                    error.what(), array));
  }

  Summary summary;
  summary.Set("runs", sweep.runs());
  summary.Set("jobs", jobs);
  summary.Set("array_job", array);
  summary.Set("report_job", report);
  return {folder,
          summary.Json(),
          {{"runs", "jobs", "array job", "report job"},
           {std::to_string(sweep.runs()), std::to_string(jobs), array, report}}};
}

}  // namespace knr
