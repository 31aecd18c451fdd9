// Whole runs, which are the command's own job, and the folder of a sweep.
#include <ranges>

#include "bindings.h"
#include "commands/run_job.h"
#include "core/require.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "experiment/sources.h"
#include "knr/core/simd.h"
#include "sweep/sweep.h"

namespace knr::python {
namespace {

namespace fs = std::filesystem;
using Flag = std::atomic<bool>;

// One run. Making it checks all that can be checked without running.
class Run {
 public:
  Run(const Registry& registry, JobRequest request) : request_(std::move(request)) {
    if (request_.settings.contains("simd"))
      PinInstructionSet(ToString(request_.settings.at("simd")));
    job_ = ResolveJob(registry, request_);
  }

  // Whether its folder already holds all of it, as this version would compute it.
  bool IsFinished() {
    if (!request_.resume || !fs::exists(request_.folder / kSummaryFile)) return false;
    const SavedSummary saved = ReadSummary(request_.folder / kSummaryFile);
    RequireSameSources(saved.sources, job_->Sources(), request_.folder);
    return saved.version == Version() &&
           ReadConfig(request_.folder / kConfigFile)["episodes"] >= job_->Config().at("episodes");
  }

  // With a flag, that stops it. Otherwise Ctrl-C does, and the folder gets the episodes so far.
  void Execute(const std::optional<py::function>& show, const Flag* stop) {
    Progress progress{.stop = stop, .poll = stop ? nullptr : CheckSignals};
    if (show) {
      progress.advance = [&](std::int64_t done, std::int64_t total, const std::string& note) {
        const py::gil_scoped_acquire locked;
        (*show)(done, total, note);
      };
    }
    const py::gil_scoped_release unlocked;
    WithThreads(job_->threads(), [&] {
      try {
        if (request_.folder.empty()) return experiment().RunInMemory(progress);
        ExecuteJob(*job_, request_, progress);
      } catch (...) {
        // An agent's own thread may need the GIL, so it must end while that is free.
        auto* agent = dynamic_cast<Agent*>(experiment().controller().get());
        if (agent && agent->problem().period > 0) agent->EndEpisode();
        if (!request_.resume && !request_.folder.empty()) experiment().FinishEarly(request_.folder);
        throw;
      }
    });
  }

  Experiment& experiment() { return dynamic_cast<Experiment&>(*job_); }

 private:
  JobRequest request_;
  std::unique_ptr<Job> job_;
};

std::vector<Vector> RowsOf(const RegretCurve& curve) {
  return curve | std::views::transform(ToRow) | std::ranges::to<std::vector>();
}

struct SweepFolder {
  std::optional<FileLock> lock;
};

FileLock ClaimSweepFolder(const fs::path& folder) {
  constexpr std::string_view kMarker =
      "# Written by Python's knr.sweep. Each run has its own options.\ncommand = \"sweep\"\n";
  FileLock lock = ClaimFolder(folder, true);
  if (!fs::exists(folder / kConfigFile)) WriteFile(folder / kConfigFile, kMarker);
  Require(ReadFile(folder / kConfigFile, 1 << 24) == kMarker,
          "the folder {} is not empty, and holds no sweep of Python's", folder.string());
  return lock;
}

}  // namespace

void BindExperiments(py::module_& module) {
  py::class_<Flag>(module, "Flag").def(py::init<>()).def("set", [](Flag& self) { self = true; });
  py::class_<Run>(module, "Run")
      .def(py::init([](const Registry& registry, const Settings& settings, const Settings& sources,
                       const std::optional<fs::path>& folder, bool resume) {
        const py::gil_scoped_release unlocked;
        return std::make_unique<Run>(
            registry, JobRequest{sources.empty() ? "run" : "learn", settings, folder.value_or(""),
                                 resume, sources});
      }))
      .def("is_finished", &Run::IsFinished)
      .def("execute", &Run::Execute)
      .def("rows", [](Run& self) { return RowsOf(self.experiment().curve()); })
      .def("controller", [](Run& self) {
        return HeldController(self.experiment().controller(), self.experiment().threads());
      });
  py::class_<SweepFolder>(module, "SweepFolder")
      .def(py::init([](const fs::path& folder) { return SweepFolder{ClaimSweepFolder(folder)}; }))
      .def("close", [](SweepFolder& self) { self.lock.reset(); });
  module.attr("episode_columns") = EpisodeColumns();
  module.def("read_rows",
             [](const fs::path& run) { return RowsOf(ReadEpisodes(run / kEpisodesFile)); });
  module.def("safe_name", &SafeName);
  module.def("thread_count", &ThreadCount);
  module.def(
      "collect",
      [](const std::vector<fs::path>& runs, const fs::path& folder) {
        CollectRuns(runs, {"task", "label", "seed"}, folder);
      },
      py::call_guard<py::gil_scoped_release>());
}

}  // namespace knr::python
