#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "knr/core/fields.h"
#include "knr/core/matrix.h"
#include "knr/model/choice.h"

namespace knr {

// The contents of summary.json. A number that is not finite is written as null.
class Summary {
 public:
  // Keys from the outermost object inwards; an int is an index into a list.
  using Path = std::vector<std::variant<std::string, int>>;
  using Entry = std::variant<Value, Vector, std::vector<bool>>;

  // Starts with the version, the CPU, the instruction set and the threads.
  Summary();

  void Set(const char* key, Entry entry) { Set(Path{key}, std::move(entry)); }
  void Set(Path path, Entry entry) { entries_.emplace_back(std::move(path), std::move(entry)); }
  std::string Json() const;

 private:
  std::vector<std::pair<Path, Entry>> entries_;
};

// As choices.NAME.value, .reason and .option.
void AddChoices(const std::vector<Choice>& choices, Summary& summary);

// What reports need of a summary.json.
struct SavedSummary {
  std::map<std::string, double> figures;  // the numbers at its top level; true is 1, and null NaN
  std::string version;
  Settings sources;
};

SavedSummary ReadSummary(const std::filesystem::path& path);

}  // namespace knr
