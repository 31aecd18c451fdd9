#pragma once

#include "commands.h"
#include "report/run_report.h"

namespace knr {

// Saves the model, if the controller is an Agent, and makes the summary, the report and the table
// of a finished run.
JobResult FinishRun(const std::filesystem::path& folder, const Settings& config, const Task& task,
                    const Controller& controller, const RegretCurve& curve,
                    const RunHistory& history);

}  // namespace knr
