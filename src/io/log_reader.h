#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "knr/core/matrix.h"

namespace knr {

inline constexpr std::uintmax_t kMaxLogBytes = std::uintmax_t{2} << 30;

struct ReadOptions {
  // Those of the columns that the file may lack. Their cells are NaN unless they hold a number.
  std::vector<std::string> optional = {};
  // Whether a logger wrote it. A row of separators alone then becomes a row of NaN, since many
  // programs write a lost sample so, and a last line that was cut short is left out.
  bool is_log = false;
  // A column that may hold dates and clock times, which are read as seconds.
  std::string time = {};
  // A column that may hold any text. Each text is read as a number of its own.
  std::string label = {};
};

// Reads the named columns of a CSV file, one row a line, with NaN for a cell that is empty or NaN.
//
// It takes files as people and loggers save them (docs/logs.md). For the rest it throws, naming the
// file, line, column and text.
Matrix ReadColumns(const std::filesystem::path& path, const std::vector<std::string>& columns,
                   const ReadOptions& options = {});

// A name without the case, spaces and underscores that may differ between files.
std::string NormalizedName(std::string_view name);

}  // namespace knr
