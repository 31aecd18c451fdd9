#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/stopwatch.h"
#include "job.h"
#include "report/job_result.h"

namespace knr {

// A command with its options resolved. Making one checks all that can be checked without running.
class Job {
 public:
  virtual ~Job() = default;

  // The command's own options.
  virtual void List(Fields& fields) = 0;
  virtual JobResult Run(const std::filesystem::path& folder, const Progress& progress) = 0;

  // What the job reads besides its options (sources.h).
  const Settings& Sources();
  void AddToSources(const Settings& more);

  // All options, with those that every command has.
  Fields AllFields();
  Settings Config() { return AllFields().Get(); }
  int threads() const { return threads_; }
  const std::string& simd() const { return simd_; }
  double Seconds() const { return stopwatch_.Seconds(); }  // since it was made

 protected:
  explicit Job(std::string command) : command_(std::move(command)) {}
  void Apply(const Settings& settings);
  // Adds to the sources. By default these are the files that the options name.
  virtual void AddSources(Settings& sources);
  // The paths that a command reads are the settings inputs.1, inputs.2, ...
  static std::vector<std::string> InputsOf(const Settings& settings);
  static void ListInputs(std::vector<std::string>& inputs, Fields& fields);

 private:
  std::string command_;
  int threads_ = 0;
  std::string simd_ = "auto";
  std::optional<Settings> sources_;
  Stopwatch stopwatch_;
};

std::unique_ptr<Job> MakePlanJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeFitJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeScoreJob(const Registry& registry, const Settings& settings);
// `fit` or `score` with no logs, which can only list its options.
std::unique_ptr<Job> MakeEmptyLogJob(const std::string& command);
std::unique_ptr<Job> MakeAdaptJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeCertifyJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeImitateJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeReportJob(const Registry& registry, const Settings& settings);
std::unique_ptr<Job> MakeJob(const Registry& registry, const std::string& command,
                             const Settings& settings);

// The two halves of RunJob. When resuming, the folder's options lie beneath the request's.
std::unique_ptr<Job> ResolveJob(const Registry& registry, const JobRequest& request);
Outcome ExecuteJob(Job& job, const JobRequest& request, const Progress& progress);

// RunJob, on the threads and the instruction set that are in force. It refuses a job whose sources
// differ from `sources`.
Outcome RunInFolder(const Registry& registry, const JobRequest& request, const Settings& sources,
                    const Progress& progress);

// Throws, naming the option, if resuming `folder` under `wanted` would change its results.
void RequireSameOptions(const Settings& saved, const Settings& wanted,
                        const std::filesystem::path& folder);

// Writes the report, and then the summary with what every summary holds.
Outcome Finish(const std::filesystem::path& folder, const Settings& config, const Settings& sources,
               double seconds, JobResult result);

}  // namespace knr
