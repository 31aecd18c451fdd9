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
  // Whether a row of separators alone becomes a row of NaN. Many programs write a lost sample so.
  bool keep_empty_rows = false;
};

// Reads the named columns of a CSV file, one row a line, with NaN for a cell that is empty or NaN.
//
// It takes files as people save them: commas, semicolons or tabs; decimal commas; a byte-order
// mark; any line ending; quotes; lines above the header; empty lines; trailing separators; other
// letter case or spaces in names; anything in other columns. For the rest it throws, naming the
// file, line, column and text.
Matrix ReadColumns(const std::filesystem::path& path, const std::vector<std::string>& columns,
                   const ReadOptions& options = {});

// A name without the case, spaces and underscores that may differ between files.
std::string NormalizedName(std::string_view name);

}  // namespace knr
