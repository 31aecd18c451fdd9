#pragma once

#include <filesystem>
#include <string>

#include "knr/certificates/certificate.h"
#include "knr/imitation/learned_policy.h"
#include "knr/model/model.h"

// C99 code for a microcontroller, which allocates nothing and needs only libm (docs/export.md).
// Each function throws if its object holds code of the user's, such as custom features.
namespace knr {

struct CCode {
  std::string name;            // of the two files, and the prefix of their functions
  std::string header, source;  // NAME.h and NAME.c

  // Makes the folder if need be. It refuses to replace a file that knr did not write.
  void Save(const std::filesystem::path& folder) const;
};

CCode ExportToC(const LearnedPolicy& policy, const std::string& name);
CCode ExportToC(const Model& model, const std::string& name);
CCode ExportToC(const Certificate& certificate, const std::string& name);
// A saved file of any of the three kinds.
CCode ExportToC(const std::filesystem::path& file, const std::string& name);

}  // namespace knr
