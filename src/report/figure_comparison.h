#pragma once

#include "comparison.h"

namespace knr {

// For runs that have figures and no episodes: those of adapt, certify and imitate. Adds a table of
// medians over seeds, and charts of them against an option that varies. Writes figures.csv, with a
// row for each run.
void CompareFigures(const std::vector<RunData>& runs, const std::filesystem::path& folder,
                    JobResult& result);

}  // namespace knr
