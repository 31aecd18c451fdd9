#include "log_reader.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>

#include "cell_values.h"
#include "core/require.h"
#include "csv_rows.h"
#include "gzip.h"
#include "knr/core/fields.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// The cells that are the name, or else those that differ from it only in case and spaces.
std::vector<size_t> Matches(const Cells& header, const std::string& name) {
  std::vector<size_t> exact, loose;
  const std::string normalized = NormalizedName(name);
  for (size_t i = 0; i < header.size(); ++i) {
    const std::string text = CellText(header[i].substr(0, 2 * name.size() + 512));
    if (text == name) exact.push_back(i);
    if (NormalizedName(text) == normalized) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

// Finds the row and the separator that give the most of the wanted names, and moves past it.
CsvRows FindHeader(std::string_view text, const std::vector<std::string>& columns, Cells& header) {
  constexpr int kMostLinesAbove = 200;
  CsvRows best{text};
  std::pair<std::ptrdiff_t, size_t> best_score{-1, 0};
  Cells cells;
  CsvRows line_start{text};
  for (int line = 0; line < kMostLinesAbove && best_score.first < std::ssize(columns); ++line) {
    for (const char separator : {',', ';', '\t', ' '}) {
      CsvRows rows = line_start;
      rows.separator = separator;
      if (!rows.Next(cells)) return best;
      if (separator == ' ' && (cells[0] == "#" || cells[0] == "%")) cells.erase(cells.begin());
      const std::pair score{
          std::count_if(columns.begin(), columns.end(),
                        [&](auto& name) { return !Matches(cells, name).empty(); }),
          Width(cells)};
      // Any sentence has many cells between spaces, so those must find more names.
      if (separator == ' ' ? score.first > best_score.first : score > best_score)
        std::tie(best_score, best, header) = std::tie(score, rows, cells);
    }
    // By plain lines, since a title may hold a stray quote.
    const size_t end = line_start.rest.find_first_of("\r\n");
    if (end == text.npos) break;
    line_start.rest.remove_prefix(end + (line_start.rest.substr(end, 2) == "\r\n" ? 2 : 1));
    ++line_start.next_line;
  }
  return best;
}

// Some whole lines, and what was read from them.
struct Piece {
  CsvRows rows;
  Matrix values = {};
  NumberParser parser = {};
  bool has_clock_times = false;
  std::string first_comma = {};
  std::exception_ptr error = nullptr;
};

// A quote may hold a line break, so from the first on the rest is one piece.
std::vector<Piece> Divide(CsvRows rows) {
  constexpr size_t kBytes = 1 << 18;
  std::vector<Piece> pieces;
  while (true) {
    const size_t end = rows.rest.find('\n', kBytes);
    const std::string_view some = rows.rest.substr(0, end + 1);
    pieces.push_back({rows});
    if (end == some.npos || some.find('"') != some.npos) return pieces;
    pieces.back().rows.rest = some;
    rows.rest.remove_prefix(some.size());
    rows.next_line += static_cast<int>(std::count(some.begin(), some.end(), '\n'));
  }
}

// The header of a file, and the reading of the rows beneath it.
class Table {
 public:
  Table(std::string name, std::string_view text, const std::vector<std::string>& columns,
        const ReadOptions& options)
      : name_(std::move(name)), text_(text), columns_(columns), options_(options) {
    std::vector<std::string> required = columns;
    std::erase_if(required, [&](const std::string& column) { return IsOptional(column); });
    body_ = FindHeader(text, required, header_);
    Require(Width(header_) > 0, "{} is empty", name_);
    for (const std::string& column : columns) {
      positions_.push_back(Find(column));
      kinds_.push_back({IsOptional(column), column == options.time, column == options.label});
    }
    SkipUnits();
    if (options.is_log) DropCutLine();
  }

  const CsvRows& body() const { return body_; }

  void Read(Piece& piece) const {
    Cells cells;
    Vector row(columns_.size());
    for (CsvRows& rows = piece.rows; rows.Next(cells);) {
      Require(!rows.open_quote, "{}, line {}: a quote is never closed", name_, rows.line);
      Fill(row, std::nan(""));
      if (Width(cells) == 0) {
        if (options_.is_log && cells.size() > 1) piece.values.AppendRow(row);
        continue;
      }
      if (IsHeading(cells)) continue;
      // With too many cells there is no telling which belongs to which column. Unused ones may be
      // left off the end of a row, unless that is where the file was cut.
      const bool cut = rows.rest.data() == text_.data() + text_.size() && !EndsItsLine();
      Require(Width(cells) <= header_.size() && cells.size() >= (cut ? Width(header_) : needed_),
              "{}, line {}: {} cells under a header of {}, beginning with \"{}\"", name_, rows.line,
              cells.size(), Width(header_), cells[0].substr(0, 60));
      for (size_t j = 0; j < row.size(); ++j) {
        if (positions_[j] < cells.size()) row[j] = Value(j, cells[positions_[j]], piece);
      }
      piece.values.AppendRow(row);
    }
  }

 private:
  struct Kind {
    bool optional, is_time, is_label;
  };

  bool IsOptional(const std::string& column) const {
    return std::ranges::contains(options_.optional, column);
  }
  bool EndsItsLine() const { return text_.back() == '\n' || text_.back() == '\r'; }
  static bool IsText(std::string_view cell) {
    return !NumberParser().Parse(cell) && !ParseTime(cell);
  }

  size_t Find(const std::string& column) {
    const std::vector<size_t> matches = Matches(header_, column);
    if (IsOptional(column)) return matches.size() == 1 ? matches[0] : text_.npos;
    if (matches.empty()) {
      Require(
          std::ranges::any_of(header_, IsText),
          "{} has no header: line {} holds only numbers. Add a first line that names the columns",
          name_, body_.line);
      std::vector<std::string> known(Width(header_));
      for (size_t i = 0; i < known.size(); ++i) known[i] = CellText(header_[i].substr(0, 60));
      FailUnknown(std::format("column of {} (line {}):", name_, body_.line), column, known);
    }
    Require(matches.size() == 1, "{}, line {}: {} columns are named \"{}\"", name_, body_.line,
            matches.size(), column);
    needed_ = std::max(needed_, matches[0] + 1);
    return matches[0];
  }

  // Rows right under the header are of units if they have text, and no number but the unit 1, where
  // numbers belong.
  void SkipUnits() {
    constexpr size_t kMostRows = 2;
    Cells cells;
    for (CsvRows rows = body_; units_.size() < kMostRows && rows.Next(cells) && !rows.open_quote;) {
      if (Width(cells) == 0) continue;
      int texts = 0, ones = 0;
      for (const auto& [column, position] : std::views::zip(columns_, positions_)) {
        if (position >= cells.size() || cells[position].empty() || column == options_.label)
          continue;
        if (cells[position] != "1" && !IsText(cells[position])) return;
        ++(cells[position] == "1" ? ones : texts);
      }
      if (texts <= ones) return;
      units_.push_back(cells);
      body_ = rows;
    }
  }

  // Whether a row repeats the header or the units, as after a logger's restart.
  bool IsHeading(const Cells& cells) const {
    const auto is_mark = [](std::string_view cell) { return cell == "#" || cell == "%"; };
    const size_t skipped = body_.separator == ' ' && is_mark(cells[0]) ? 1 : 0;
    std::span<const std::string_view> own = std::span(cells).subspan(skipped);
    const auto same = [&](const Cells& other) {
      return own.size() == other.size() &&
             (own[0] == other[0] || own[0].starts_with(kByteOrderMark)) &&
             std::ranges::equal(own.subspan(1), std::span(other).subspan(1));
    };
    return same(header_) || std::ranges::any_of(units_, same);
  }

  // A last line with no line break was cut short if it lacks cells, or if its last is no number, or
  // is clearly shorter than those above it.
  void DropCutLine() {
    constexpr size_t kLookBack = 8192, kShorter = 2;
    const size_t last = body_.rest.find_last_of("\r\n");
    if (EndsItsLine() || last == text_.npos) return;
    CsvRows above{body_.rest.substr(0, last), body_.separator},
        final{body_.rest.substr(last + 1), body_.separator};
    above.rest.remove_prefix(above.rest.size() - std::min(above.rest.size(), kLookBack));
    Cells cells;
    final.Next(cells);
    const size_t end = Width(header_) - 1;
    bool is_cut = final.open_quote || cells.size() <= end;
    if (!is_cut && cells.size() == end + 1 && std::ranges::contains(positions_, end)) {
      const std::string_view cell = cells[end];
      size_t shortest = text_.npos;
      for (above.Next(cells); above.Next(cells);) {
        if (cells.size() > end) shortest = std::min(shortest, cells[end].size());
      }
      is_cut = cell.size() < shortest && shortest != text_.npos &&
               (IsText(cell) || cell.size() + kShorter < shortest);
    }
    if (is_cut) body_.rest = body_.rest.substr(0, last + 1);
  }

  double Value(size_t j, std::string_view cell, Piece& piece) const {
    const std::string& column = columns_[j];
    const auto where = [&] {
      return std::format("{}, line {}, column \"{}\": \"{}\"", name_, piece.rows.line, column,
                         cell.substr(0, 60));
    };
    const auto [optional, is_time, is_label] = kinds_[j];
    if (is_label) return NumberParser().Parse(cell).value_or(LabelNumber(cell));
    std::optional<double> value = optional ? NumberParser().Parse(cell) : piece.parser.Parse(cell);
    if (!value && is_time) {
      value = ParseTime(cell);
      piece.has_clock_times |= value && *value < kSecondsADay;
      if (!value && !optional) Fail("{} is no number, ISO date or clock time", where());
    }
    if (!value && !optional) Fail("{} is not a finite number", where());
    if (piece.first_comma.empty() && piece.parser.has_commas()) piece.first_comma = where();
    return value.value_or(std::nan(""));
  }

  std::string name_;
  std::string_view text_;
  const std::vector<std::string>& columns_;
  const ReadOptions& options_;
  CsvRows body_;
  Cells header_;
  std::vector<Cells> units_;
  std::vector<size_t> positions_;  // of each column among the cells
  std::vector<Kind> kinds_;
  size_t needed_ = 0;  // how many cells a row must have
};

// Clock times go on past midnight.
void CountDays(MatrixRef times) {
  double days = 0, last = std::nan("");
  for (int t = 0; t < times.rows; ++t) {
    if (std::isnan(times(t, 0))) continue;
    if (std::exchange(last, times(t, 0)) - times(t, 0) > kSecondsADay / 2) ++days;
    times(t, 0) += days * kSecondsADay;
  }
}

}  // namespace

std::string NormalizedName(std::string_view name) {
  std::string result;
  for (const unsigned char c : name.substr(0, 256)) {
    if (c != ' ' && c != '_' && c != '#') result += static_cast<char>(std::tolower(c));
  }
  return result;
}

Matrix ReadColumns(const std::filesystem::path& path, const std::vector<std::string>& columns,
                   const ReadOptions& options) {
  const std::string file = ReadPlainOrGzip(path, kMaxLogBytes), name = path.string();
  const std::string_view text =
      std::string_view(file).substr(file.starts_with(kByteOrderMark) ? 3 : 0);
  Require(!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff"),
          "{} is not UTF-8 text, but UTF-16; save it as UTF-8", name);
  Require(!text.substr(0, 1024).contains('\0'),
          "{} is not UTF-8 text. If it is UTF-16 or a spreadsheet, save it as CSV in UTF-8", name);
  const Table table(name, text, columns, options);
  std::vector<Piece> pieces = Divide(table.body());
  ParallelFor(static_cast<int>(pieces.size()), [&](int i, int) {
    Piece piece{pieces[i].rows};
    try {
      table.Read(piece);
    } catch (const Error&) {
      piece.error = std::current_exception();  // so that the first in the file is the one reported
    }
    pieces[i] = std::move(piece);
  });

  NumberParser parser;
  std::string first_comma;
  int count = 0;
  for (const Piece& piece : pieces) {
    if (piece.error) std::rethrow_exception(piece.error);
    parser.Merge(piece.parser);
    if (first_comma.empty()) first_comma = piece.first_comma;
    count += piece.values.rows();
  }
  Require(!parser.ambiguous(),
          "{} may have a decimal comma or a thousands separator; save the file with decimal points "
          "and no separators",
          first_comma);
  Matrix values(count, static_cast<int>(columns.size()));
  for (int first = 0; const Piece& piece : pieces) {
    Copy(piece.values, values.Rows(first, piece.values.rows()));
    first += piece.values.rows();
  }
  if (std::ranges::any_of(pieces, &Piece::has_clock_times))
    CountDays(values.Cols(
        static_cast<int>(std::ranges::find(columns, options.time) - columns.begin()), 1));
  return values;
}

}  // namespace knr
