#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace knr {

using TextTable = std::vector<std::vector<std::string>>;  // the first row is the header

// What a command has done.
struct Outcome {
  std::filesystem::path folder;
  std::string summary;  // the text of summary.json
  TextTable table;
  bool failed = false;    // whether some of the work did
  std::string note = {};  // a sentence to print below the table

  // The table in columns, and then the note.
  std::string Text() const;
};

std::string Version();

}  // namespace knr
