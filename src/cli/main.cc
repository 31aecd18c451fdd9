#include "knr/cli/main.h"

#include <csignal>
#include <cstdio>
#include <format>
#include <print>

#include "arguments.h"
#include "console.h"
#include "experiment/summary.h"
#include "knr/core/error.h"
#include "knr/export/export.h"

namespace knr {
namespace {

constexpr int kFailure = 1, kWrongCall = 2;

std::atomic<bool> stop_requested = false;

void RequestStop(int signal) {
  stop_requested = true;
  std::signal(signal, SIG_DFL);  // so that a second one ends the process at once
}

Outcome Export(const Arguments& arguments) {
  const std::filesystem::path file = arguments.exported;
  const std::filesystem::path folder = arguments.job.folder.empty() ? "." : arguments.job.folder;
  const CCode code =
      ExportToC(file, arguments.name.empty() ? file.stem().string() : arguments.name);
  code.Save(folder);
  Summary summary;
  TextTable table = {{"file", "path"}};
  for (const auto& [key, ending] : {std::pair{"header", ".h"}, {"source", ".c"}}) {
    table.push_back({key, folder / (code.name + ending)});
    summary.Set(key, Value(table.back()[1]));
  }
  return {{}, summary.Json(), table};
}

Outcome Dispatch(const Registry& registry, const Arguments& arguments) {
  if (arguments.subcommand == "tasks") return ListTasks(registry);
  if (arguments.subcommand == "export") return Export(arguments);
  stop_requested = false;
  std::signal(SIGINT, RequestStop);
  std::signal(SIGTERM, RequestStop);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error with a message
  ProgressBar bar;
  Progress progress{.warn =
                        [&](const std::string& text) {
                          bar.Clear();
                          std::print(stderr, "knr: {}\n", text);
                        },
                    .stop = &stop_requested};
  if (!arguments.quiet) {
    progress.advance = [&](std::int64_t done, std::int64_t total, const std::string& note) {
      bar.Advance(done, total, note);
    };
  }
  return arguments.subcommand == "sweep" ? RunSweep(registry, arguments.sweep, progress)
                                         : RunJob(registry, arguments.job, progress);
}

int Run(const Registry& registry, const Arguments& arguments) {
  if (arguments.subcommand == "options") {
    std::print("{}", DescribeOptions(registry, arguments.job.command, arguments.job.settings));
    return 0;
  }
  const Outcome outcome = Dispatch(registry, arguments);
  std::print("{}", arguments.json ? outcome.summary : outcome.Text());
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  if (!arguments.quiet && !outcome.folder.empty()) {
    std::print(stderr, "Results are in {}\n", outcome.folder.string());
  }
  return outcome.failed ? kFailure : 0;
}

}  // namespace

int Main(const Registry& registry, int argc, const char* const* argv,
         std::vector<std::string> program) {
  const auto report = [](const char* message, int status) {
    std::fprintf(stderr, "knr: %s\n", message);
    return status;
  };
  try {
    std::optional<Arguments> arguments = ParseArguments(argc, argv);
    if (!arguments) return 0;
    arguments->sweep.program = std::move(program);
    return Run(registry, *arguments);
  } catch (const Error& error) {
    return report(error.what(), kWrongCall);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}

}  // namespace knr
