#pragma once

#include <string>
#include <string_view>

#include "chart.h"
#include "knr/core/fields.h"
#include "knr/experiment/outcome.h"

namespace knr {

// One HTML file that needs nothing else. All text that is added stays text.
class Page {
 public:
  explicit Page(std::string title = "") : title_(std::move(title)) {}

  void Heading(std::string_view text);
  void Paragraph(std::string_view text);
  void Table(const TextTable& table);
  void Options(const Settings& config);
  void Figure(const Chart& chart) { Markup("<figure>" + chart.Svg() + "</figure>"); }
  // Adds HTML as it stands.
  void Markup(std::string_view html) { body_.append(html).append("\n"); }

  size_t bytes() const { return body_.size(); }
  std::string Html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace knr
