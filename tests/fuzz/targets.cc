#include "targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "commands/job.h"
#include "experiment/config.h"
#include "io/log_reader.h"
#include "knr/adaptive/adaptive_controller.h"
#include "knr/agent/agent.h"
#include "knr/agent/tabular_agent.h"
#include "knr/certificates/certificate.h"
#include "knr/core/error.h"
#include "knr/imitation/learned_policy.h"
#include "resealed.h"

namespace knr {
namespace {

// A file in memory, which the next call overwrites.
std::filesystem::path FileOf(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

void UseModel(Model model) {
  const Matrix x(1, model.observations().size()), u(1, model.features()->inputs() - x.cols());
  model.Predict(x, u);
  model.AddRows(x, u, x);
  model.Save();
}

void UseAgent(Agent agent) {
  const Vector x(agent.problem().observations.size());
  // A file may ask for hours of planning, and is within its rights.
  const PlannerOptions& plan = agent.options().planner;
  if (1.0 * plan.samples * plan.horizon * (plan.iterations + plan.search) * agent.options().probes >
      2e5)
    return;
  agent.Observe(x, agent.Act(x), x, {.reward = 0});
}

void UseController(AdaptiveController controller) {
  const Vector x(controller.problem().input_matrix.rows());
  controller.Act(Vector(controller.problem().features->inputs(), 1));
  controller.Observe({x, x, {}, x});
}

void UseCertificate(const Certificate& certificate) {
  certificate.claim.Statement();
  certificate.Value(Matrix(1, certificate.potential.states()));
}

void UsePolicy(const LearnedPolicy& policy) { policy(Matrix(1, policy.states())); }

}  // namespace

void TryLog(std::string_view bytes) {
  try {
    if (ReadColumns(FileOf(bytes), {"t", "x y"}).cols() != 2) std::abort();
  } catch (const Error&) {
    return;  // a refusal is a right answer
  }
}

void TryOptions(std::string_view bytes) {
  static const Registry registry;
  std::istringstream lines{std::string(bytes)};
  std::string command;
  std::getline(lines, command);
  try {
    Settings settings;
    for (std::string line; std::getline(lines, line);) Assign(line, settings);
    ToSettings(ReadEntries(FileOf(FormatConfig(settings))));
    // Values may be paths, and no file outside the working folder is to be opened.
    for (const auto& [key, value] : settings) {
      if (ToString(value).find('/') != std::string::npos) return;
    }
    DescribeOptions(registry, command, settings);
  } catch (const Error&) {
    return;  // a refusal is a right answer
  }
}

bool TrySavedFile(std::string_view bytes) {
  const std::filesystem::path path = FileOf(Resealed(std::string(bytes)));
  const std::string_view kind = bytes.substr(std::min<size_t>(bytes.size(), 7));
  try {
    if (kind.starts_with("agent")) {
      const Record record = Record::Load(path, "agent");
      if (TabularAgent::IsSavedIn(record)) {
        TabularAgent table = TabularAgent::Load(record);
        table.Act(table.problem().observations.Rest());
      } else {
        UseAgent(Agent::Load(record));
      }
    } else if (kind.starts_with("controller")) {
      UseController(AdaptiveController::Load(path));
    } else if (kind.starts_with("certificate")) {
      UseCertificate(Certificate::Load(path));
    } else if (kind.starts_with("policy")) {
      UsePolicy(LearnedPolicy::Load(path));
    } else {
      UseModel(Model::Load(path));
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace knr
