#include "slurm.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <ranges>

#include "core/require.h"
#include "core/text.h"
#include "experiment/result_folder.h"
#include "experiment/summary.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

// One word for the shell, whatever the text holds.
std::string Quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// What the command prints, on either stream. If it fails, that goes into the exception.
std::string OutputOf(const std::string& command) {
  std::string output;
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted, or checked to be plain.
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  for (int c = 0; pipe && (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  if (!pipe || pclose(pipe) != 0) {
    throw std::runtime_error(std::format("this Slurm command failed: {}\n{}", command, output));
  }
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
  std::vector<std::string> flags = {std::format("--cpus-per-task={}", options.cores)};
  const std::pair<const char*, const std::string&> lines[] = {{"partition", options.partition},
                                                              {"time", options.time},
                                                              {"mem", options.memory},
                                                              {"account", options.account},
                                                              {"qos", options.qos}};
  for (const auto& [name, value] : lines) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) ||
             std::string_view("_-.,:+@").find(static_cast<char>(c)) != std::string_view::npos;
    };
    Require(std::all_of(value.begin(), value.end(), is_plain),
            "Slurm's {} is \"{}\"; it may hold only letters, digits and _-.,:+@", name, value);
    if (!value.empty()) flags.push_back(std::format("--{}={}", name, value));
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
  WriteFile(script, "#!/bin/sh\n" + text);
  // The resources go on the command line, since SBATCH_PARTITION and the like override a script.
  const std::string output =
      OutputOf(std::format("sbatch --parsable --output={} {} {} {}", Quoted(folder + "/" + log),
                           Joined(resources, " "), flags, Quoted(script)));
  // The line is "ID" or "ID;CLUSTER". Warnings, and a site's wrapper, may print other lines.
  std::string id;
  for (const auto line : std::views::split(output, '\n')) {
    const std::string word(line.begin(), std::ranges::find(line, ';'));
    if (!word.empty() && word.find_first_not_of("0123456789") == word.npos) id = word;
  }
  if (id.empty()) throw std::runtime_error("sbatch gave no job id, but: " + output);
  return id;
}

}  // namespace

Outcome SubmitToSlurm(const SweepFile& sweep, const fs::path& folder,
                      std::vector<std::string> program) {
  const std::vector<std::string> resources = Resources(sweep.slurm);
  int jobs = std::min({sweep.runs(), sweep.slurm.jobs, MostJobs()});
  const fs::path absolute = fs::absolute(folder), scripts = absolute / "slurm";
  fs::create_directories(scripts);
  if (program.empty()) program = {fs::read_symlink("/proc/self/exe")};
  for (std::string& word : program) word = Quoted(word);
  const std::string command = std::format(
      "cd {} || exit\nexec {} sweep {} --out {} --threads {}", Quoted(fs::current_path()),
      Joined(program, " "), Quoted(absolute / kConfigFile), Quoted(absolute), sweep.slurm.cores);
  std::string array, report;
  while (array.empty()) {
    try {
      array = Submit(scripts / "array.sh", resources,
                     std::format("#SBATCH --job-name=knr-sweep\n#SBATCH --array=0-{}\n"
                                 "{} --no-collect --shard \"$((SLURM_ARRAY_TASK_ID + 1))/{}\"\n",
                                 jobs - 1, command, jobs),
                     "%A_%a.log", "");
    } catch (const std::runtime_error& error) {
      // A user, an account or a QOS may have only so many jobs queued, and each of an array counts.
      // Such limits are round numbers, so one less than half leaves room for the report's job.
      if (jobs == 1 || !std::string_view(error.what()).contains("MaxSubmitJob")) throw;
      jobs = std::max(1, (jobs - 1) / 2);
    }
  }
  try {
    report = Submit(scripts / "report.sh", resources,
                    std::format("#SBATCH --job-name=knr-report\n{} --collect\n", command), "%j.log",
                    "--dependency=afterany:" + array);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        std::format("{}\nThe runs were submitted, as job {}; when they end, use --collect",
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
