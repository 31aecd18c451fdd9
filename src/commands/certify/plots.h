#pragma once

#include "knr/certificates/certificate.h"
#include "report/page.h"

namespace knr {

// Level sets over trajectories, V along them, the offenders, and the bound as the holdout grows.
void PlotCertificate(const Certificate& certificate, const std::vector<Path>& paths,
                     const std::vector<std::string>& names, Page& page);

}  // namespace knr
