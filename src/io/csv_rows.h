#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace knr {

// Each without the spaces and the pair of quotes around it. A quote inside stays doubled.
using Cells = std::vector<std::string_view>;

// Splits a text into rows of cells.
struct CsvRows {
  std::string_view rest;
  char separator = ',';  // a space stands for any run of spaces and tabs
  int line = 0;          // on which the last row began
  int next_line = 1;
  bool open_quote = false;

  bool Next(Cells& cells);
};

// The text of a cell, with each doubled quote as one.
std::string CellText(std::string_view cell);

// The count of cells up to the last that is not empty.
size_t Width(const Cells& cells);

}  // namespace knr
