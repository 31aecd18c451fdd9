#include "knr/certificates/certificate.h"

#include "core/differences.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

std::vector<std::string> ConditionNames() { return {"lyapunov", "barrier", "incremental"}; }

}  // namespace

Path EvenPath(Matrix states, double dt) {
  Require(dt > 0 && std::isfinite(dt), "dt is {}; it must be positive", dt);
  Vector times(states.rows());
  for (int t = 0; t < states.rows(); ++t) times[t] = t * dt;
  return {std::move(states), std::move(times)};
}

double LongestStep(const Vector& times, bool discrete) {
  Vector steps;
  for (size_t t = 1; t < times.size(); ++t) steps.push_back(times[t] - times[t - 1]);
  return discrete ? 1.5 * Quantile(steps, 0.75) : 8 * Quantile(steps, 0.5);
}

void CertifyOptions::List(Fields& fields) {
  fields.Add("condition", condition, ConditionNames(), "What to certify.");
  fields.Add("discrete", discrete, "Whether the condition is on steps, and not on derivatives.");
  fields.Add("function", function, {"auto", "quadratic", "polynomial", "network"},
             "The function class; auto tries them in this order.");
  fields.Add("degree", degree, 0, 8,
             "Of the monomials that a polynomial squares. 0 tries 2 and 3.");
  fields.Add("rate", rate, 0, 1e30, "λ, or in discrete time ρ. 0 finds it.");
  fields.Add("radius", radius, -1, 1e30,
             "Of the ball that is left out. Below 0, it follows from the noise.");
  fields.Add("window", window, 0, 201,
             "The samples that give a derivative. 0 follows from the noise.");
  fields.Add("stride", stride, 0, kMaxSteps,
             "In discrete time, how many samples after x is x'. 0 finds it, by doubling.");
  fields.Add("outliers", outliers, 0, 0.2,
             "The share of training trajectories that may break the condition.");
  fields.Add("confidence", confidence, 0.5, 1 - 1e-12, "With which the error bound holds.");
  fields.Add("holdout", holdout, 0.01, 0.99, "The share of trajectories that is held out.");
  fields.Add("most_error", most_error, 0, 1, "A larger error bound certifies nothing.");
  fields.Add("most_floor", most_floor, 0, 1, "Nor does a larger floor, in discrete time.");
}

void Claim::List(Fields& fields) {
  constexpr double kAny = Fields::kNoLimit;
  fields.Add("certified", certified, "");
  fields.Add("condition", condition, ConditionNames(), "");
  fields.Add("discrete", discrete, "");
  fields.Add("function", function, "");
  fields.Add("holdout", holdout, 0, std::numeric_limits<int>::max(), "");
  fields.Add("violations", violations, 0, std::numeric_limits<int>::max(), "");
  fields.Add("error_bound", error_bound, 0, 1, "");
  fields.Add("confidence", confidence, 0, 1, "");
  fields.Add("rate", rate, -kAny, kAny, "");
  fields.Add("level", level, -kAny, kAny, "");
  fields.Add("floor", floor, -kAny, kAny, "");
  fields.Add("radius", radius, 0, kAny, "");
  fields.Add("window", window, 0, kMaxSteps, "");
  fields.Add("stride", stride, 1, kMaxSteps, "");
  fields.Add("failure", failure, "");
}

std::vector<std::pair<std::string, Value>> Claim::Figures() const {
  std::vector<std::pair<std::string, Value>> figures = {{"certified", certified},
                                                        {"function", function},
                                                        {"holdout", holdout},
                                                        {"violations", violations},
                                                        {"error_bound", error_bound},
                                                        {"confidence", confidence},
                                                        {"rate", rate},
                                                        {"radius", radius}};
  if (discrete)
    figures.insert(figures.end(), {{"gamma", gamma()}, {"floor", floor}, {"stride", stride}});
  if (!discrete) figures.emplace_back("window", window);
  return figures;
}

std::string Claim::Statement() const {
  if (!certified) return std::format("Nothing is certified, because {}.", failure);
  // Each number is rounded the way that claims less, so that the sentence is true as it stands.
  const auto up = [](double value, int digits) {
    if (value == 0) return 0.0;
    const double unit = std::pow(10, std::floor(std::log10(std::abs(value))) + 1 - digits);
    return unit * std::ceil(value / unit - 1e-9);
  };
  const bool pairs = condition == Condition::kIncremental;
  std::string rule = discrete ? std::format("V(x') ≤ {:.6g}·V(x)", up(rate, rate < 0.999 ? 4 : 6))
                              : std::format("dV/dt ≤ −{:.3g}·V", -up(-rate, 3));
  if (gamma() > 0) rule += std::format(" + {:.3g}", up(gamma(), 3));
  if (condition == Condition::kBarrier) {
    rule = std::format(
        "B ≥ 0 at the start and {}, for a B that is negative on every given unsafe state,",
        discrete ? std::format("B(x') ≥ {:.4g}·B(x)", -up(-rate, 4))
                 : std::format("dB/dt ≥ −{:.3g}·B", up(rate, 3)));
  }
  if (stride > 1) rule += std::format(" (with x' {} samples after x)", stride);
  return std::format(
      "With {:.12g}% confidence, at most {:.3g}% of {} drawn like these break {} at any sample{}; "
      "nothing is guaranteed for other starts, between samples, or beyond the trajectories' "
      "length.",
      100 * confidence, up(100 * error_bound, 2), pairs ? "pairs of starts" : "starts", rule,
      radius > 0 ? std::format(" more than {:.3g} {}", up(radius, 3),
                               pairs ? "apart" : "from the equilibrium")
                 : "");
}

Vector Certificate::Value(ConstMatrixRef states) const {
  const int n = potential.states(), width = claim.condition == Condition::kIncremental ? 2 * n : n;
  Require(states.cols == width, "the states have {} columns, not {}", states.cols, width);
  Matrix centred(states);
  for (int i = 0; i < states.rows; ++i) {
    for (int j = 0; j < width; ++j) centred(i, j) -= equilibrium[j % n];
  }
  Vector values(states.rows);
  Scratch scratch;
  potential.Values(centred, values, scratch);
  if (claim.condition != Condition::kBarrier) return values;
  for (double& value : values) value = claim.level - value;
  return values;
}

void Certificate::Gradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const {
  const int n = potential.states();
  RequireFinite("x", x, n);
  Require(std::ssize(gradient) == n, "gradient has {} entries, not {}", gradient.size(), n);
  Scratch::Frame frame(scratch);
  const MatrixRef points = frame.TakeMatrix(2 * n, n);
  const VectorRef values = frame.Take<double>(points.rows);
  const auto step = [&](int j) { return kDifferenceStep / potential.scales()[j]; };
  for (int i = 0; i < points.rows; ++i) {
    for (int j = 0; j < n; ++j) points(i, j) = x[j] - equilibrium[j];
    points(i, i % n) += i < n ? step(i) : -step(i - n);
  }
  potential.Values(points, values, scratch);
  for (int j = 0; j < n; ++j) gradient[j] = (values[j] - values[n + j]) / (2 * step(j));
}

void Certificate::Save(const std::filesystem::path& path) const {
  Claim copy = claim;
  Record record;
  record.Set("claim", FieldsOf("", copy).Get());
  record.Set("equilibrium", equilibrium);
  record.Set("potential", potential.Save());
  record.Save(path, "certificate");
}

Certificate Certificate::Load(const std::filesystem::path& path, const FeaturePtr& custom) {
  const Record record = Record::Load(path, "certificate");
  Certificate loaded{{}, {}, Potential::Load(record.GetChild("potential"), custom)};
  FieldsOf("", loaded.claim).Set(record.GetSettings("claim"));
  loaded.equilibrium = record.GetVector("equilibrium", loaded.potential.states());
  return loaded;
}

}  // namespace knr
