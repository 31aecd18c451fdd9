// `knr report`: compares runs and sweeps.
#include <algorithm>
#include <set>

#include "commands.h"
#include "core/require.h"
#include "experiment/config.h"
#include "experiment/result_folder.h"
#include "report/comparison.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

class Reporting final : public Job {
 public:
  explicit Reporting(const Settings& settings) : Job("report"), inputs_(InputsOf(settings)) {
    Apply(settings);
    Require(!inputs_.empty(), "no folder is given");
    for (const std::string& input : inputs_) {
      Require(fs::is_directory(input), "{} is not a folder", input);
      Require(Find(input),
              "{} holds no finished results of `knr run`, plan, adapt, certify or imitate", input);
    }
  }

  void List(Fields& fields) override { ListInputs(inputs_, fields); }

  JobResult Run(const fs::path& folder, const Progress& progress) override {
    if (unfinished_ > 0) progress.warn(std::format("left out {} unfinished runs", unfinished_));
    std::vector<RunData> runs = LoadRuns(found_);
    std::vector<std::string> keys = {"task", "agent", "planner", "seed"};
    for (const std::string& key : VaryingKeys(runs)) {
      const auto same = [&](const std::string& known) { return FullKey(known) == key; };
      if (std::none_of(keys.begin(), keys.end(), same)) keys.push_back(key);
    }
    const std::int64_t count = std::ssize(runs);
    JobResult result = Compare("knr report", std::move(runs), keys, folder);
    result.summary.Set("runs", count);
    result.summary.Set("unfinished", unfinished_);
    return result;
  }

 private:
  // Adds the runs at or below a folder, each once, and returns whether there are any.
  bool Find(const fs::path& folder) {
    const auto [known, is_new] = seen_.emplace(fs::canonical(folder), false);
    if (!is_new) return known->second;
    if (fs::exists(folder / kConfigFile)) {
      // A sweep's file has a grid; a run's has a task, or a function or a method.
      const ConfigEntries entries = ReadEntries(folder / kConfigFile);
      if (std::any_of(entries.begin(), entries.end(), [](auto& e) {
            return e.first == "task.name" || e.first == "certify.function" ||
                   e.first == "imitate.method";
          })) {
        known->second = fs::exists(folder / kSummaryFile);
        if (known->second) found_.push_back(folder);
        unfinished_ += known->second ? 0 : 1;
        return known->second;
      }
    }
    for (const fs::path& child : std::set<fs::path>(fs::directory_iterator(folder), {})) {
      if (fs::is_directory(child) && Find(child)) known->second = true;
    }
    return known->second;
  }

  std::vector<std::string> inputs_;
  std::map<fs::path, bool> seen_;
  std::vector<fs::path> found_;
  int unfinished_ = 0;
};

}  // namespace

std::unique_ptr<Job> MakeReportJob(const Registry&, const Settings& settings) {
  return std::make_unique<Reporting>(settings);
}

}  // namespace knr
