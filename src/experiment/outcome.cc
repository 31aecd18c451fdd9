#include "knr/experiment/outcome.h"

#include <algorithm>
#include <format>

namespace knr {

std::string Outcome::Text() const {
  constexpr size_t kMostRows = 60;
  if (table.empty()) return "";
  const size_t rows = std::min(table.size(), kMostRows + 1);
  std::vector<std::string> lines(rows);
  for (size_t j = 0; j < table[0].size(); ++j) {
    size_t width = 0;
    for (size_t i = 0; i < rows; ++i) width = std::max(width, table[i][j].size());
    const bool numbers = rows > 1 && table[1][j].find_first_of("-0123456789") == 0;
    for (size_t i = 0; i < rows; ++i) {
      lines[i] += numbers ? std::format("{:>{}}  ", table[i][j], width)
                          : std::format("{:<{}}  ", table[i][j], width);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  if (rows < table.size()) text += "... and more, in the report\n";
  return note.empty() ? text : std::format("{}\n{}\n", text, note);
}

}  // namespace knr
