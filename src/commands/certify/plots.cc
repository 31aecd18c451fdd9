#include "plots.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "knr/certificates/bounds.h"
#include "knr/core/scalar.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

// An incremental certificate is drawn as V(x, the equilibrium).
Vector Values(const Certificate& certificate, const Matrix& states) {
  if (certificate.claim.condition != Condition::kIncremental) return certificate.Value(states);
  Matrix pairs(states.rows(), 2 * states.cols());
  Copy(states, pairs);
  for (int i = 0; i < pairs.rows(); ++i)
    Copy(certificate.equilibrium, pairs[i].subspan(states.cols()));
  return certificate.Value(pairs);
}

// Where rays from the equilibrium first cross a level, in the plane of two states. It is in pieces
// if some rays never do.
std::vector<Series> LevelSet(const Certificate& certificate, double level, std::array<int, 2> axes,
                             std::array<double, 2> reach) {
  constexpr int kRays = 120, kSteps = 200;
  std::vector<Series> pieces;
  Matrix ray(kSteps, static_cast<int>(certificate.equilibrium.size()));
  for (int k = 0, last = -2; k <= kRays; ++k) {
    for (int i = 0; i < kSteps; ++i) {
      Copy(certificate.equilibrium, ray[i]);
      ray(i, axes[0]) += 1.5 * reach[0] * i / kSteps * std::cos(2 * kPi * k / kRays);
      ray(i, axes[1]) += 1.5 * reach[1] * i / kSteps * std::sin(2 * kPi * k / kRays);
    }
    const Vector v = Values(certificate, ray);
    for (int i = 1; i < kSteps; ++i) {
      if ((v[i] > level) == (v[0] > level)) continue;
      const double share = (level - v[i - 1]) / (v[i] - v[i - 1]);
      if (std::exchange(last, k) != k - 1) pieces.push_back({"", {}, {}, 2, Stroke::kDashed});
      Series& curve = pieces.back();
      curve.x.push_back(std::lerp(ray(i - 1, axes[0]), ray(i, axes[0]), share));
      curve.y.push_back(std::lerp(ray(i - 1, axes[1]), ray(i, axes[1]), share));
      break;
    }
  }
  std::erase_if(pieces, [](const Series& piece) { return piece.x.size() < 2; });
  return pieces;
}

Chart BoundByCount(const Certificate& certificate) {
  const std::set<int> offenders(certificate.offenders.begin(), certificate.offenders.end());
  const double delta = 1 - certificate.claim.confidence;
  Series exact{"exact binomial", {}, {}}, chernoff{"Chernoff", {}, {}, 1, Stroke::kDashed};
  const int all = static_cast<int>(certificate.held_out.size());
  for (int count = 1, violations = 0, next = 1; count <= all; ++count) {
    violations += offenders.contains(certificate.held_out[count - 1]) ? 1 : 0;
    if (count < next && count < all) continue;
    next = count + 1 + count / 20;
    exact.x.push_back(count);
    exact.y.push_back(BinomialBound(violations, count, delta));
    chernoff.y.push_back(ChernoffBound(violations, count, delta));
  }
  chernoff.x = exact.x;
  return {"The bound, had fewer been held out",
          "held-out trajectories",
          "error bound",
          true,
          true,
          {exact, chernoff}};
}

}  // namespace

void PlotCertificate(const Certificate& certificate, const std::vector<Path>& paths,
                     const std::vector<std::string>& names, Page& page) {
  constexpr size_t kShown = 30, kOffenders = 8;
  const bool barrier = certificate.claim.condition == Condition::kBarrier;
  const int n = static_cast<int>(names.size());
  // The two states that move most.
  Vector reach(n);
  for (size_t i = 0; i < std::min(kShown, paths.size()); ++i) {
    const Vector& x = paths[i].states.values();
    for (size_t k = 0; k < x.size(); ++k)
      reach[k % n] = std::max(reach[k % n], std::abs(x[k] - certificate.equilibrium[k % n]));
  }
  std::vector<int> order(n);
  for (int j = 0; j < n; ++j) order[j] = j;
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return reach[a] > reach[b]; });
  const std::array axes = {std::min(order[0], order[1 % n]), std::max(order[0], order[1 % n])};

  Chart plane{.title = n > 2 ? "Trajectories, and level sets through the equilibrium"
                             : "Trajectories and level sets",
              .x_label = names[axes[0]],
              .y_label = names[axes[1]]};
  Chart along{.title = barrier ? "B along trajectories" : "V along trajectories",
              .x_label = "time",
              .y_label = barrier ? "B" : "V",
              .log_y = !barrier};
  Vector starts;
  const auto add = [&](const Path& path, const char* name, int color) {
    const Matrix columns = Transposed(path.states);
    const auto column = [&](int j) { return Vector(columns[j].begin(), columns[j].end()); };
    plane.series.push_back({name, column(axes[0]), column(axes[1]), color});
    Vector times = path.times;
    for (double& time : times) time -= path.times[0];
    along.series.push_back({name, times, Values(certificate, path.states), color});
    starts.push_back(along.series.back().y[0]);
  };
  for (size_t i = 0; i < std::min(kShown, paths.size()); ++i)
    add(paths[i], i == 0 ? "trajectories" : "", 5);
  const double top = Quantile(starts, 0.7);
  const std::span offenders =
      std::span(certificate.offenders).first(std::min(kOffenders, certificate.offenders.size()));
  for (const int& i : offenders)
    add(paths[i], &i == offenders.data() ? "break the condition" : "", 1);
  if (n > 1) {
    for (const double level : barrier ? Vector{0} : Vector{top / 16, top / 4, top * 9 / 16, top}) {
      for (Series& piece : LevelSet(certificate, level, axes, {reach[axes[0]], reach[axes[1]]}))
        plane.series.push_back(std::move(piece));
    }
    if (plane.series.back().stroke == Stroke::kDashed)
      plane.series.back().name = barrier ? "B = 0" : "level sets";
    page.Figure(plane);
  }
  if (certificate.claim.floor > 0) {
    const double level = certificate.claim.level;
    along.series.push_back(
        {"floor", {0, along.series[0].x.back()}, {level, level}, 6, Stroke::kDashed});
  }
  page.Figure(along);
  if (!certificate.held_out.empty()) page.Figure(BoundByCount(certificate));
  if (offenders.empty()) return;
  std::vector<int> numbers(offenders.begin(), offenders.end());
  for (int& number : numbers) ++number;
  page.Paragraph(std::format(
      "The condition is broken by {} of the {} trajectories. Drawn, and counted from 1: {:n}.",
      certificate.offenders.size(), certificate.held_out.empty() ? "training" : "held-out",
      numbers));
}

}  // namespace knr
