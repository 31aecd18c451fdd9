#include "c_features.h"

#include <format>

#include "core/linalg.h"
#include "core/require.h"
#include "features/polynomial.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

CFunction Tanh(int size, CWriter& c) { return c.Each(size, "tanh$f(x)", "1 - y[i] * y[i]"); }

CFunction Normalization(int size, CWriter& c) {
  return c.Add(
      size, size,
      std::format(
          "  real mean = 0, variance = 0`, dmean = 0, along = 0`;\n"
          "  for (int i = 0; i < $N; ++i) mean += z[i] / $N`, dmean += dz[i] / $N`;\n"
          "  for (int i = 0; i < $N; ++i) variance += (z[i] - mean) * (z[i] - mean) / $N;\n"
          "  const real inverse = 1 / sqrt$f(variance + {});\n"
          "  for (int i = 0; i < $N; ++i) y[i] = (z[i] - mean) * inverse`, along += y[i] * dz[i] / "
          "$N`;\n"
          "`  for (int i = 0; i < $N; ++i) dy[i] = (dz[i] - dmean - y[i] * along) * inverse;\n`",
          c.Number(Network::kLeastVariance)));
}

CFunction Activation(Network::Activation activation, int size, CWriter& c) {
  using enum Network::Activation;
  if (activation == kTanh) return Tanh(size, c);
  if (activation == kSwish) {
    return c.Each(size, "x <= -3 ? 0 : x >= 3 ? x : x * (54 + x * (27 - x * x)) / 108",
                  "x <= -3 ? 0 : x >= 3 ? 1 : (27 + x * (27 - 2 * x * x)) / 54");
  }
  const CFunction rectifier = c.Each(size, "x > 0 ? x : 0", "x > 0 ? (real)1 : 0");
  return activation == kRelu ? rectifier : c.Chain(Normalization(size, c), rectifier);
}

CFunction Fourier(const Record& map, int inputs, int size, CWriter& c) {
  Matrix frequencies = Transposed(map.GetMatrix("turns"));
  for (double& entry : frequencies.mutable_values()) entry *= 2 * kPi;
  const std::string constant = size % 2 == 0 ? ""
                                             : std::format("  y[$M - 1] = {}`, dy[$M - 1] = 0`;\n",
                                                           c.Number(std::sqrt(1.0 / size)));
  if (size == 1) return c.Add(inputs, 1, "  (void)z`, (void)dz`;\n" + constant);
  const CFunction angles = c.Affine(frequencies);
  return c.Chain(angles, c.Add(angles.size, size,
                               std::format("  for (int i = 0; i < $N; ++i) {{\n"
                                           "    y[2 * i] = {0} * cos$f(z[i]);\n"
                                           "    y[2 * i + 1] = {0} * sin$f(z[i]);\n"
                                           "`    dy[2 * i] = -y[2 * i + 1] * dz[i];\n"
                                           "    dy[2 * i + 1] = y[2 * i] * dz[i];\n`"
                                           "  }}\n{1}",
                                           c.Number(std::sqrt(2.0 / size)), constant)));
}

CFunction Nystrom(const Record& map, int inputs, int size, CWriter& c) {
  const std::string landmarks = c.Table(map.GetMatrix("landmarks").values());
  const CFunction distances =
      c.Add(inputs, size,
            std::format("  for (int i = 0; i < $M; ++i) {{\n"
                        "    y[i] = 0`, dy[i] = 0`;\n"
                        "    for (int j = 0; j < $N; ++j) {{\n"
                        "      const real gap = (z[j] - {0}[i * $N + j]) / {1}[j];\n"
                        "      y[i] += gap * gap`, dy[i] += 2 * gap * dz[j] / {1}[j]`;\n"
                        "    }}\n  }}\n",
                        landmarks, c.Table(map.GetVector("lengthscales"))));
  // The kernel as a function of the squared distance, and its slope, in the order of Kernel.
  constexpr std::string_view kProfiles[][2] = {
      {"exp$f(-x / 2)", "-y[i] / 2"},
      {"exp$f(-sqrt$f(x))", "x > 0 ? -y[i] / (2 * sqrt$f(x)) : 0"},
      {"(1 + sqrt$f(3 * x)) * exp$f(-sqrt$f(3 * x))", "-3 * exp$f(-sqrt$f(3 * x)) / 2"},
      {"(1 + sqrt$f(5 * x) + 5 * x / 3) * exp$f(-sqrt$f(5 * x))",
       "-5 * (1 + sqrt$f(5 * x)) * exp$f(-sqrt$f(5 * x)) / 6"}};
  const int kernel = map.GetInt("kernel");
  Require(kernel >= 0 && kernel < std::ssize(kProfiles), "the saved kernel {} is unknown", kernel);
  const CFunction values =
      c.Chain(distances, c.Each(size, kProfiles[kernel][0], kProfiles[kernel][1]));
  Matrix inverse = Matrix::Identity(size);
  SolveUpperTransposed(map.GetMatrix("factor"), inverse);
  return c.Chain(values, c.Affine(inverse));
}

CFunction Sigmoids(const Matrix& units, int inputs, CWriter& c) {
  Matrix weights(units.rows(), inputs);
  for (int f = 0; f < units.rows(); ++f) {
    for (const int k : {0, 2}) weights(f, static_cast<int>(units(f, k))) += units(f, k + 1);
  }
  const CFunction sums = c.Affine(weights, Matrix(units.Cols(4, 1)).values());
  return c.Chain(sums, Tanh(sums.size, c));
}

CFunction Monomials(const std::vector<Monomial>& monomials, int inputs, CWriter& c) {
  std::vector<int> pairs;
  for (const auto& [parent, input] : monomials) pairs.append_range(std::array{parent, input});
  return c.Add(
      inputs, static_cast<int>(monomials.size()),
      std::format("  y[0] = 1`, dy[0] = 0`;\n"
                  "  for (int i = 1; i < $M; ++i) {{\n"
                  "    const int parent = {0}[2 * i], j = {0}[2 * i + 1];\n"
                  "    y[i] = y[parent] * z[j]`, dy[i] = dy[parent] * z[j] + y[parent] * dz[j]`;\n"
                  "  }}\n",
                  c.Indices(pairs)));
}

CFunction OneHot(const Record& map, int inputs, int size, CWriter& c) {
  std::string body = "`  (void)dz;\n`  int cell = 0;\n";
  for (int j = 0; const int cells : map.GetInts("cells")) {
    const double lower = map.GetVector("lower")[j], width = map.GetVector("upper")[j] - lower;
    body += std::format(
        "  cell = cell * {0} + (int)fmin$f(fmax$f((z[{1}] - {2}) * {3}, 0), {0} - 1);\n", cells,
        j++, c.Number(lower), c.Number(cells / width));
  }
  return c.Add(inputs, size,
               body + "  for (int i = 0; i < $M; ++i) y[i] = i == cell ? 1 : 0`, dy[i] = 0`;\n");
}

CFunction Columns(const std::vector<InputColumn>& columns, int inputs, CWriter& c) {
  std::string body = "`  (void)dz;\n`";
  for (int i = 0; const InputColumn& column : columns) {
    const std::string z = std::format("z[{}]", column.source);
    const std::string forms[][2] = {
        {z, "d" + z},
        {std::format("cos$f({})", z), std::format("-sin$f({0}) * d{0}", z)},
        {std::format("sin$f({})", z), std::format("cos$f({0}) * d{0}", z)},
        {std::format("(fabs$f({} - {}) <= {} ? (real)1 : 0)", z, c.Number(column.level),
                     c.Number(1e-6 * std::abs(column.level))),
         "0"}};
    const auto& [value, change] = forms[std::to_underlying(column.function)];
    body += std::format("  y[{0}] = {1} * ({2} - {3})`, dy[{0}] = {1} * {4}`;\n", i,
                        c.Number(column.scale), value, c.Number(column.centre), change);
    if (std::isfinite(column.limit)) {
      body += std::format(
          "  if (fabs$f(y[{0}]) >= {1}) y[{0}] = copysign$f({1}, y[{0}])`, dy[{0}] = 0`;\n", i,
          c.Number(column.limit));
    }
    ++i;
  }
  return c.Add(inputs, static_cast<int>(columns.size()), body);
}

CFunction Products(const CFunction& a, const CFunction& b, CWriter& c) {
  return c.Add(a.inputs, a.size * b.size,
               std::format("  real a[{0}], b[{1}]`, da[{0}], db[{1}]`;\n{2}{3}"
                           "  for (int i = 0; i < $M; ++i) {{\n"
                           "    const int j = i / {1}, k = i % {1};\n"
                           "    y[i] = a[j] * b[k]`, dy[i] = da[j] * b[k] + a[j] * db[k]`;\n"
                           "  }}\n",
                           a.size, b.size, CWriter::Call(a, "z", "a"), CWriter::Call(b, "z", "b")));
}

}  // namespace

CFunction WriteNetwork(const Network& network, int layers, CWriter& c) {
  CFunction all;
  for (int layer = 0; layer < layers; ++layer) {
    const CFunction sums = c.Affine(Transposed(network.weights(layer)), network.biases(layer));
    all = layer == 0 ? sums : c.Chain(all, sums);
    if (layer + 1 < network.layers())
      all = c.Chain(all, Activation(network.activation(), all.size, c));
  }
  return all;
}

CFunction WriteFeatures(const Record& map, CWriter& c) {
  const std::string& name = map.GetText("name");
  Require(!map.Has("custom"),
          "the feature map \"{}\" is code of your own, which cannot be exported", name);
  const int inputs = map.GetInt("inputs"), size = map.GetInt("size");
  if (name == "fourier") return Fourier(map, inputs, size, c);
  if (name == "nystrom") return Nystrom(map, inputs, size, c);
  if (name == "network")
    return WriteNetwork(Network::Load(map.GetChild("network")), map.GetInt("layers"), c);
  if (name == "sigmoids") return Sigmoids(map.GetMatrix("units"), inputs, c);
  if (name == "identity") return c.Each(size, "x", "1");
  if (name == "squares") return Monomials(ListSquares(inputs), inputs, c);
  if (name == "polynomial")
    return Monomials(ListMonomials(inputs, map.GetInt("degree")), inputs, c);
  if (name == "one-hot") return OneHot(map, inputs, size, c);

  std::vector<CFunction> parts;
  while (map.Has(std::format("{}.name", parts.size())))
    parts.push_back(WriteFeatures(map.GetChild(std::to_string(parts.size())), c));
  if (name == "scale") return c.Chain(parts[0], c.Scaling(map.GetVector("factors")));
  if (name == "product") return Products(parts[0], parts[1], c);
  if (name == "composition") return c.Chain(parts[1], parts[0]);
  if (name == "columns")
    return c.Chain(Columns(LoadColumns(map.GetMatrix("columns")), inputs, c), parts[0]);
  Require(name == "concatenation", "the feature map \"{}\" cannot be exported", name);
  std::string body;
  for (int first = 0; const CFunction& part : parts)
    body +=
        CWriter::Call(part, "z", std::format("y + {}", std::exchange(first, first + part.size)));
  return c.Add(inputs, size, body);
}

}  // namespace knr
