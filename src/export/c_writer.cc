#include "c_writer.h"

#include <boost/algorithm/string/replace.hpp>
#include <format>
#include <ranges>

#include "core/require.h"

namespace knr {

std::string CWriter::Number(double value) const {
  Require(!std::isnan(value), "a number of the saved file is NaN");
  if (precision_ == Precision::kDouble)
    return std::isinf(value) ? (value > 0 ? "HUGE_VAL" : "-HUGE_VAL")
                             : std::format("{:.16e}", value);
  if (std::abs(value) > std::numeric_limits<float>::max())
    return value > 0 ? "HUGE_VALF" : "-HUGE_VALF";
  return std::format("{:.8e}f", static_cast<float>(value));
}

std::string CWriter::Array(std::string_view type, const std::vector<std::string>& entries) {
  constexpr size_t kALine = 4;
  const std::string name = std::format("table{}", ++names_);
  text_ += std::format("static const {} {}[{}] = {{", type, name, entries.size());
  for (size_t i = 0; i < entries.size(); ++i)
    text_ += (i % kALine == 0 ? "\n  " : " ") + entries[i] + ",";
  text_ += "\n};\n\n";
  return name;
}

std::string CWriter::Table(ConstVectorRef values) {
  return Array("real", {std::from_range, values | std::views::transform([&](double value) {
                                           return Number(value);
                                         })});
}

std::string CWriter::Indices(std::span<const int> values) {
  return Array("int", {std::from_range, values | std::views::transform([](int value) {
                                          return std::to_string(value);
                                        })});
}

CFunction CWriter::Add(int inputs, int size, std::string_view body) {
  const CFunction function{std::format("part{}", ++names_), inputs, size};
  std::string text = std::format(
      "static void {}`_d`(const real *z, real *y`, const real *dz, real *dy`) {{\n{}}}\n\n",
      function.name, body);
  boost::replace_all(text, "$N", std::to_string(inputs));
  boost::replace_all(text, "$M", std::to_string(size));
  for (int form = 0; form < (with_slopes_ ? 2 : 1); ++form) {
    for (const auto& [i, piece] : text | std::views::split('`') | std::views::enumerate) {
      if (form == 1 || i % 2 == 0) text_.append_range(piece);
    }
  }
  return function;
}

CFunction CWriter::Affine(ConstMatrixRef weights, ConstVectorRef biases) {
  const std::string table = Table(Matrix(weights).values());
  return Add(
      weights.cols, weights.rows,
      std::format(
          "  for (int i = 0; i < $M; ++i) {{\n"
          "    const real *row = {} + i * $N;\n"
          "    real sum = {}`, change = 0`;\n"
          "    for (int j = 0; j < $N; ++j) sum += row[j] * z[j]`, change += row[j] * dz[j]`;\n"
          "    y[i] = sum`, dy[i] = change`;\n"
          "  }}\n",
          table, biases.empty() ? "0" : Table(biases) + "[i]"));
}

CFunction CWriter::Scaling(ConstVectorRef factors, ConstVectorRef centres) {
  const std::string factor = Table(factors) + "[i]";
  return Each(static_cast<int>(factors.size()),
              factor + (centres.empty() ? " * x" : " * (x - " + Table(centres) + "[i])"), factor);
}

CFunction CWriter::Each(int size, std::string_view value, std::string_view slope) {
  return Add(size, size,
             std::format("  for (int i = 0; i < $M; ++i) {{\n"
                         "    const real x = z[i];\n"
                         "    y[i] = {};\n"
                         "`    dy[i] = ({}) * dz[i];\n`"
                         "  }}\n",
                         value, slope));
}

CFunction CWriter::Chain(const CFunction& first, const CFunction& second) {
  return Add(first.inputs, second.size,
             std::format("  real a[{0}]`, da[{0}]`;\n", first.size) + Call(first, "z", "a") +
                 Call(second, "a", "y"));
}

std::string CWriter::Call(const CFunction& function, std::string_view from, std::string_view to) {
  return std::format("  {0}`_d`({1}, {2}`, d{1}, d{2}`);\n", function.name, from, to);
}

std::string CWriter::Text(std::string_view rest) const {
  const bool single = precision_ == Precision::kSingle;
  std::string text = std::format("#include <math.h>\n\ntypedef {} real;\n\n{}{}",
                                 single ? "float" : "double", text_, rest);
  boost::replace_all(text, "$f", single ? "f" : "");
  return text;
}

}  // namespace knr
