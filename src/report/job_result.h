#pragma once

#include "experiment/summary.h"
#include "page.h"

namespace knr {

// What a command leaves to be written for it.
struct JobResult {
  Summary summary = {};
  Page report;
  TextTable table;
  bool failed = false;
  std::string note = {};

  // Puts a figure into both the summary and a table of two columns.
  void Show(const char* key, const Value& value) {
    summary.Set(key, value);
    const double* number = std::get_if<double>(&value);
    table.push_back({key, number ? Rounded(*number) : ToString(value)});
  }
};

inline bool HasEpisodes(const std::string& command) {
  return command != "adapt" && command != "certify" && command != "imitate";
}

}  // namespace knr
