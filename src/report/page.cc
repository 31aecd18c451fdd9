#include "page.h"

#include <format>

#include "experiment/config.h"

namespace knr {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; max-width: 1100px; margin: 2em auto; padding: 0 1em }
p { max-width: 52em }
figure { display: inline-block; vertical-align: top; margin: 0 12px 12px 0; max-width: 100%; break-inside: avoid }
figcaption { font-weight: bold; font-size: 14px }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: 3px 10px; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
.controls { display: flex; gap: 8px; align-items: center }
.controls input { flex: 1 }
.controls output, .controls button { width: 5.5em }
@media print { .controls { display: none } }
</style>
)";

}  // namespace

void Page::Heading(std::string_view text) { Markup("<h2>" + Escaped(text) + "</h2>"); }

void Page::Paragraph(std::string_view text) { Markup("<p>" + Escaped(text) + "</p>"); }

void Page::Table(const TextTable& table) {
  std::string html = "<table>";
  for (const auto& row : table) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += std::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", Escaped(cell));
    }
    html += "</tr>\n";
  }
  Markup(html + "</table>");
}

void Page::Options(const Settings& config) {
  Markup("<details><summary>Options</summary><pre>" + Escaped(FormatConfig(config)) +
         "</pre></details>");
}

std::string Page::Html() const {
  return std::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n{2}</body></html>\n", kHead,
                     Escaped(title_), body_);
}

}  // namespace knr
