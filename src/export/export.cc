#include "knr/export/export.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <format>

#include "c_features.h"
#include "core/linalg.h"
#include "core/require.h"
#include "io/record_file.h"
#include "model/coverage.h"

namespace knr {
namespace {

using enum CWriter::Precision;
constexpr std::string_view kMark = "/* Written by knr export. */\n";

// `sizes` become macros. `functions` are the declarations, and `source` ends with their
// definitions.
CCode Assemble(const std::string& name, const std::vector<std::pair<const char*, int>>& sizes,
               const std::string& functions, const std::string& source) {
  const auto is_letter = [](unsigned char c) { return c < 128 && std::isalpha(c) != 0; };
  const auto is_allowed = [&](unsigned char c) {
    return is_letter(c) || c == '_' || std::isdigit(c) != 0;
  };
  Require(!name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_allowed),
          "the name \"{}\" cannot stand in C; it needs a letter, and then letters, digits or _",
          name);
  const std::string upper = boost::to_upper_copy(name);
  std::string macros;
  for (const auto& [what, size] : sizes)
    macros += std::format("#define {}_{} {}\n", upper, what, size);
  return {name,
          std::format("{0}#ifndef KNR_EXPORT_{1}_H\n#define KNR_EXPORT_{1}_H\n\n{2}\n"
                      "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{3}\n"
                      "#ifdef __cplusplus\n}}\n#endif\n\n#endif\n",
                      kMark, upper, macros, functions),
          std::format("{}#include \"{}.h\"\n\n{}", kMark, name, source)};
}

// A statement that copies `count` floats into the array z, from its entry `first` on.
std::string Read(std::string_view from, int first, int count) {
  return std::format("  for (int i = 0; i < {}; ++i) z[{} + i] = (real){}[i];\n", count, first,
                     from);
}

// A statement that keeps `value` within the bounds of entry i. It does `also` where they cut in.
std::string Clamp(const std::string& value, const Space& space, int i, const CWriter& c,
                  const std::string& also = "") {
  std::string text;
  for (const auto& [bound, beyond] : {std::pair{space.lower[i], '<'}, {space.upper[i], '>'}}) {
    if (std::isfinite(bound))
      text +=
          std::format("  if ({0} {1} {2}) {0} = {2}{3};\n", value, beyond, c.Number(bound), also);
  }
  return text;
}

// Large weights that cancel each other need double precision. So does the inverse in a Nyström map.
CWriter::Precision PrecisionFor(const Model& model) {
  constexpr int kRows = 200;
  constexpr double kMostSum = 4;
  const auto has_inverse = [](this const auto& self, const FeaturePtr& map) -> bool {
    return map->name() == "nystrom" || std::ranges::any_of(map->parts(), self);
  };
  if (model.inputs().rows == 0 || has_inverse(model.features())) return kDouble;
  Matrix phi =
      (*model.features())(SelectRows(model.inputs(), EvenlySpaced(model.inputs().rows, kRows)));
  Matrix weights = model.posterior().Mean(), sums(phi.rows(), weights.rows());
  for (Matrix* m : {&phi, &weights}) {
    for (double& entry : m->mutable_values()) entry = std::abs(entry);
  }
  AddProductTransposed(1, phi, weights, sums);
  return std::ranges::max(sums.values()) <= kMostSum ? kSingle : kDouble;
}

// The step of Model::Predict, from z = (x, u, memory).
CFunction WriteStep(const Model& model, CWriter& c) {
  const CFunction features = WriteFeatures(model.features()->Save(), c);
  const CFunction change = c.Chain(features, c.Affine(model.posterior().Mean()));
  std::string body = CWriter::Call(change, "z", "y") +
                     "  for (int i = 0; i < $M; ++i) y[i] += z[i]`, dy[i] += dz[i]`;\n";
  const Space& space = model.seen().reachable();
  for (int j = 0; j < space.size(); ++j) {
    const std::string y = std::format("y[{}]", j);
    body += space.IsAngle(j) && space.IsBounded(j)
                ? std::format("  {0} -= {1} * floor$f(({0} - {2}) / {1});\n", y, c.Number(2 * kPi),
                              c.Number((space.lower[j] + space.upper[j]) / 2 - kPi))
                : Clamp(y, space, j, c, "`, d" + y + " = 0`");
  }
  return c.Add(change.inputs, change.size, body);
}

// The function that moves the memory of a model with history on by a step (history.h).
std::string Remember(const History& history, const std::string& signature, const CWriter& c) {
  const int n = history.observations(), m = history.controls(), changes = history.steps() * n;
  std::string text = signature + " {\n  (void)x, (void)next;\n";
  text += std::format("  for (int i = {}; i >= {}; --i) u[i] = u[i - {}];\n",
                      m + history.size() - 1, 2 * m + changes, m);
  text += std::format("  for (int i = 0; i < {}; ++i) u[{} + i] = u[i];\n", m, m + changes);
  text += std::format("  for (int i = {}; i >= {}; --i) u[i] = u[i - {}];\n", m + changes - 1,
                      m + n, n);
  for (int j = 0; j < n && changes > 0; ++j) {
    const std::string change = std::format("next[{0}] - x[{0}]", j);
    text += std::format(
        "  u[{}] = {};\n", m + j,
        history.observation_space().IsAngle(j)
            ? std::format("(float)remainder$f((real)({}), {})", change, c.Number(2 * kPi))
            : change);
  }
  return text + "}\n";
}

}  // namespace

CCode ExportToC(const LearnedPolicy& policy, const std::string& name) {
  const int n = policy.states(), m = policy.controls().size();
  // A policy of one layer is a ridge regression, whose weights may cancel.
  const auto is_network = [](const auto& member) { return member.network.layers() > 1; };
  CWriter c(std::ranges::all_of(policy.members(), is_network) ? kSingle : kDouble, false);
  const CFunction features = WriteFeatures(policy.inputs()->Save(), c);
  std::string body = std::format("  real z[{}], a[{}], y[{}], sum[{}] = {{0}};\n{}  {}(z, a);\n", n,
                                 features.size, m, m, Read("x", 0, n), features.name);
  double total = 0;
  for (const auto& [weight, network] : policy.members()) {
    body += std::format("  {}(a, y);\n  for (int i = 0; i < {}; ++i) sum[i] += {} * y[i];\n",
                        WriteNetwork(network, network.layers(), c).name, m, c.Number(weight));
    total += weight;
  }
  const Vector centre = policy.Save().GetVector("centre");
  for (int k = 0; k < m; ++k) {
    const std::string y = std::format("y[{}]", k);
    body += std::format("  {} = {} + {} * sum[{}];\n", y, c.Number(total * centre[k]),
                        c.Number(policy.scale()[k]), k);
    body += Clamp(y, policy.controls(), k, c);
    if (const auto finite = policy.controls().levels.find(k);
        finite != policy.controls().levels.end()) {
      body += std::format(
          "  sum[{0}] = {1}[0];\n  for (int i = 0; i < {2}; ++i) {{\n"
          "    if (fabs$f({1}[i] - {3}) < fabs$f(sum[{0}] - {3})) sum[{0}] = {1}[i];\n"
          "  }}\n  {3} = sum[{0}];\n",
          k, c.Table(finite->second), finite->second.size(), y);
    }
    body += std::format("  u[{}] = (float){};\n", k, y);
  }
  const std::string act = std::format("void {}_act(const float *x, float *u)", name);
  return Assemble(
      name, {{"STATES", n}, {"CONTROLS", m}},
      "/* The control u for the state x, within the bounds of the controls. */\n" + act + ";\n",
      c.Text(act + " {\n" + body + "}\n"));
}

CCode ExportToC(const Model& model, const std::string& name) {
  Require(!model.Save().Has("prior.nominal"),
          "the model adds to a nominal model, which is code of your own and cannot be exported");
  const int n = model.observations().size(), memory = model.history().size();
  const int inputs = model.controls().size() + memory;
  CWriter c(PrecisionFor(model), true);
  const CFunction f = WriteStep(model, c);
  const std::string step =
      std::format("void {}_step(const float *x, const float *u, float *next)", name);
  const std::string jacobians = std::format(
      "void {}_jacobians(const float *x, const float *u, float *by_x, float *by_u)", name);
  const std::string read = Read("x", 0, n) + Read("u", n, inputs);
  std::string source = std::format(
      "{0} {{\n  real z[{4}], y[{3}];\n{2}  {5}(z, y);\n"
      "  for (int i = 0; i < {3}; ++i) next[i] = (float)y[i];\n}}\n\n"
      "{1} {{\n  real z[{4}], y[{3}], dz[{4}] = {{0}}, dy[{3}];\n{2}"
      "  for (int j = 0; j < {4}; ++j) {{\n    dz[j] = 1;\n    {5}_d(z, y, dz, dy);\n    dz[j] = "
      "0;\n"
      "    for (int i = 0; i < {3}; ++i) {{\n"
      "      if (j < {3}) by_x[i * {3} + j] = (float)dy[i];\n"
      "      if (j >= {3}) by_u[i * {6} + j - {3}] = (float)dy[i];\n    }}\n  }}\n}}\n",
      step, jacobians, read, n, n + inputs, f.name, inputs);
  std::string functions = std::format(
      "/* The mean of the next state. One step is {} of the system. u holds the CONTROLS, and "
      "then\n"
      "   the MEMORY of earlier steps. */\n{};\n\n"
      "/* The slopes of the next state by x and by u, with one row a state. */\n{};\n",
      model.repeat() == 1 ? "one" : std::format("{} steps", model.repeat()), step, jacobians);
  if (memory > 0) {
    const std::string remember =
        std::format("void {}_remember(const float *x, const float *next, float *u)", name);
    functions +=
        "\n/* Moves the memory in u on by the step from x to next. It holds the last changes of "
        "the\n"
        "   state, and then the last controls, each latest first. */\n" +
        remember + ";\n";
    source += "\n" + Remember(model.history(), remember, c);
  }
  return Assemble(name, {{"STATES", n}, {"CONTROLS", inputs - memory}, {"MEMORY", memory}},
                  functions, c.Text(source));
}

// Potential::Evaluate has the formula.
CCode ExportToC(const Certificate& certificate, const std::string& name) {
  const Claim& claim = certificate.claim;
  Require(claim.certified, "the file certifies nothing, because {}", claim.failure);
  const Record saved = certificate.potential.Save();
  const int n = certificate.potential.states(),
            sides = claim.condition == Condition::kIncremental ? 2 : 1;
  const Network network = Network::Load(saved.GetChild("network"));
  const bool convex = saved.Has("features.name");
  const int rank = network.outputs() / (convex ? 1 : n);
  // V can be large, and a barrier is a difference, so single precision would not do.
  CWriter c(kDouble, false);
  const CFunction centred = c.Scaling(Vector(n, 1), certificate.equilibrium);
  const CFunction scaled = c.Chain(centred, c.Scaling(certificate.potential.scales()));
  CFunction inputs = scaled;
  if (convex) {
    const Record map = saved.GetChild("features");
    const CFunction features = c.Chain(centred, WriteFeatures(map, c));
    inputs = c.Chain(features, c.Scaling(saved.GetVector("factors"),
                                         (*LoadFeatures(map))(Matrix(1, n)).values()));
  }
  const CFunction outputs = c.Chain(inputs, WriteNetwork(network, network.layers(), c));
  const CFunction terms = c.Add(
      n, n + rank,
      CWriter::Call(scaled, "z", "y") +
          (convex ? CWriter::Call(outputs, "z", std::format("y + {}", n))
                  : std::format(
                        "  real a[{0}];\n{1}  for (int i = $N; i < $M; ++i) y[i] = 0;\n"
                        "  for (int i = 0; i < {0}; ++i) y[$N + i % {2}] += a[i] * y[i / {2}];\n",
                        outputs.size, CWriter::Call(outputs, "z", "a"), rank)));
  const bool barrier = claim.condition == Condition::kBarrier;
  const std::string value = std::format("float {}_value(const float *x)", name);
  const std::string source = std::format(
      "{0} {{\n  real z[{1}], a[{2}], b[{2}] = {{0}}, sum = 0;\n{3}  {4}(z, a);\n{5}"
      "  for (int i = 0; i < {2}; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);\n  return "
      "(float)({6}sum);\n}}\n",
      value, sides * n, terms.size, Read("x", 0, sides * n), terms.name,
      sides == 2 ? std::format("  {}(z + {}, b);\n", terms.name, n) : "",
      barrier ? c.Number(claim.level) + " - " : "");
  return Assemble(
      name, {{"STATES", n}},
      std::format("/* {} */\n{};\n",
                  barrier      ? "The barrier B at the state x."
                  : sides == 2 ? "V between the two states that x holds, one after the other."
                               : "V at the state x.",
                  value),
      c.Text(source));
}

CCode ExportToC(const std::filesystem::path& file, const std::string& name) {
  const std::string bytes = ReadFile(file, Record::kMaxBytes), kind = SavedKind(bytes, file);
  Require(kind == "policy" || kind == "model" || kind == "certificate",
          "{} holds a saved {}; only a policy, a model or a certificate can be exported",
          file.string(), kind);
  const Record record = Record::FromBytes(bytes, kind, file);
  for (const auto& [key, entry] : record.entries()) {
    Require(!key.ends_with(".custom") && key != "prior.nominal",
            "{} needs {} of your own, which is code and cannot be exported", file.string(),
            key == "prior.nominal" ? "a nominal model" : "a feature map");
  }
  if (kind == "certificate") return ExportToC(Certificate::Load(file), name);
  return kind == "model" ? ExportToC(Model::Load(record), name)
                         : ExportToC(LearnedPolicy::Load(record), name);
}

void CCode::Save(const std::filesystem::path& folder) const {
  const std::pair<std::filesystem::path, const std::string&> files[] = {
      {folder / (name + ".h"), header}, {folder / (name + ".c"), source}};
  for (const auto& [path, text] : files) {
    Require(!std::filesystem::exists(path) || ReadFile(path, Record::kMaxBytes).starts_with(kMark),
            "{} exists, and knr did not write it; choose another name or folder", path.string());
  }
  std::filesystem::create_directories(folder);
  for (const auto& [path, text] : files) WriteFile(path, text);
}

}  // namespace knr
