#include "search.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/linalg.h"
#include "fit.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

using Values = std::vector<Vector>;

// The largest f(V before, V after) over the samples of each trajectory that are beyond the radius.
template <typename F>
Vector Largest(std::span<const Samples> samples, const Values& values, double radius, const F& f) {
  Vector largest(samples.size(), -1e300);
  ParallelFor(static_cast<int>(samples.size()), [&](int i, int) {
    double most = largest[i];
    for (size_t t = 0; t < samples[i].distances.size(); ++t) {
      if (!(samples[i].distances[t] > radius)) continue;
      const double value = f(values[i][2 * t], values[i][2 * t + 1]);
      most = value < 1e300 ? std::max(most, value) : 1e300;
    }
    largest[i] = most;
  });
  return largest;
}

// One function class, fitted to one goal.
class Attempt {
 public:
  Attempt(const Search& search, Candidate candidate, Goal goal)
      : s_(search), c_(std::move(candidate)), goal_(std::move(goal)) {
    // Left alone for long, a network finds ways between the samples that hold it down.
    const bool convex = c_.name != "network";
    const int iterations = convex ? 100 : 40, first_rounds = convex ? 3 : 6,
              most_rounds = convex ? 16 : 40;
    const double least_softness = convex ? 3e-4 : 0.016;
    // A quarter of the trajectories join late. How far they fall short then says how far new ones
    // may.
    const size_t early = s_.samples.size() - s_.samples.size() / 4;
    Fit fit(goal_, c_.potential);
    fit.AddSome(s_.samples.first(early), convex ? 500 : 2000);
    Potential best = c_.potential;
    double softness = 0.1, least = std::numeric_limits<double>::infinity();
    for (int round = 1; round <= most_rounds; ++round) {
      fit.Improve(softness, convex || round > 1 ? iterations : 150);
      const auto some = s_.samples.first(round < first_rounds ? early : s_.samples.size());
      values_ = ValuesOf(c_.potential, some);
      if (round == first_rounds) {
        const Vector needs = Needs(goal_.rate);
        shortfall_ = Most(needs) - Most(ConstVectorRef(needs).first(early));
        if (goal_.rate > 0) shortfall_ /= std::max(Most(needs), 1e-300);
      }
      // The maximum hardens only as fast as the samples in the fit come to stand for all.
      const double known = fit.Loss(1e-9, {});
      fit.AddWorst(some, values_);
      const double worst = fit.Loss(1e-9, {});
      if (round >= first_rounds && worst < least) least = worst, best = c_.potential;
      // More samples cannot help a class that already fails on these.
      if (round >= first_rounds && goal_.rate == 0 && goal_.outliers == 0 && known > softness)
        break;
      if (worst - known > 3 * softness) continue;
      // A network's maximum stays soft, so a gap that is small beside that can still cost much of
      // the rate. It goes on until it has learned the samples that joined last.
      const bool settled = convex || worst - known < 0.75 * softness;
      if (round >= first_rounds && softness == least_softness && settled) break;
      softness = std::max(softness / (convex ? 5 : 2.6), least_softness);
    }
    if (std::isfinite(least)) c_.potential = best;
    values_ = ValuesOf(c_.potential, s_.samples);
  }

  // V̇ ≤ −rate·V.
  Candidate WithRate(double given) {
    // A rate this far below that of the trajectories themselves says that the class hardly fits.
    constexpr double kGoodShare = 0.55;
    const double decay = s_.difference.discrete ? -std::expm1(-s_.motion.decay) : s_.motion.decay;
    const double best = -Most(Needs(0));
    c_.reached =
        std::format("at best, the rate is {:.3g}", s_.difference.discrete ? 1 - best : best);
    // The more that was fitted to each trajectory, the further the best rate is from a safe one.
    const double share = 0.02 + 8.0 * static_cast<double>(c_.potential.parameters().size()) /
                                    static_cast<double>(s_.samples.size());
    // A rate far below the trajectories' own is set by a few extreme ones, which new ones may pass.
    const double most_share = 1 - std::clamp(best / (0.8 * decay), 0.5, 1.2) / 2;
    const double safe = best - std::max(std::min(share, most_share) * best, shortfall_);
    c_.rule = {given > 0 ? given : std::max(safe, best / 4), 0, goal_.radius};
    c_.passes = best > 1e-3 * decay && best >= c_.rule.rate && best < 1e299;
    c_.merit =
        given > 0 ? safe / given : (best - std::min(shortfall_, best / 2)) / (kGoodShare * decay);
    if (c_.passes && given == 0) c_.kept = c_.rule.rate / (best - std::min(shortfall_, best / 2));
    if (given == 0) c_.rule.rate = c_.passes ? std::min(c_.rule.rate, s_.most_rate) : 1e-3 * decay;
    return c_;
  }

  // V̇ ≤ −rate·(V − level), with the level a small share of the typical peak.
  Candidate WithFloor(double given) {
    const double peak = Quantile(
        Largest(s_.samples, values_, -1, [](double a, double b) { return std::max(a, b); }), 0.5);
    const double margin = 1.5 + shortfall_, most = s_.options.most_floor;
    // The fastest rate at which the floor is still low, and then a safer one.
    double rate = goal_.rate;
    if (given == 0) {
      const double enough = std::max(most / 5, Most(Needs(rate)) / peak);
      while (1.2 * rate < 1 && Most(Needs(1.2 * rate)) / peak <= enough) rate *= 1.2;
      rate = std::max(0.5 * rate, goal_.rate / 2);
    }
    const double least = Most(Needs(rate)) / peak;
    c_.reached = std::format("the floor is {:.3g} at the rate {:.3g}", least, 1 - rate);
    c_.floor = std::clamp(margin * least, most / 5, most);
    c_.rule = {rate, c_.floor * peak, goal_.radius};
    c_.passes = least <= most && peak > 0;
    c_.merit = most / std::max(margin * least, 1e-300);
    return c_;
  }

  // The level lies between what the trajectories need and the least V of an unsafe state.
  Candidate WithBarrier() {
    Vector unsafe(s_.unsafe.rows());
    Scratch scratch;
    c_.potential.Values(s_.unsafe, unsafe, scratch);
    const double inside = std::max(Most(Needs(goal_.rate)), 1e-300), outside = Quantile(unsafe, 0);
    c_.rule = {goal_.rate, std::sqrt(inside) * std::sqrt(outside), goal_.radius};
    c_.reached =
        std::format("unsafe states have {:.3g} times the V that is needed", outside / inside);
    c_.passes = outside > inside;
    c_.merit = (outside / inside - 1) / (0.02 + 2 * shortfall_);
    return c_;
  }

 private:
  // The largest, but for the outliers.
  double Most(ConstVectorRef values) const {
    Vector sorted(values.begin(), values.end());
    const auto place =
        sorted.end() - 1 - static_cast<int>(goal_.outliers * static_cast<double>(sorted.size()));
    std::nth_element(sorted.begin(), place, sorted.end());
    return *place;
  }

  // For each trajectory: the level that it needs at the rate, or with no rate its largest V̇/V.
  Vector Needs(double rate) const {
    const Difference d = s_.difference;
    return Largest(s_.samples, values_, goal_.radius, [d, rate](double before, double after) {
      return rate > 0 ? d.Level(before, after, rate)
                      : d.Change(before, after) / d.Value(before, after);
    });
  }

  const Search& s_;
  Candidate c_;
  Goal goal_;
  Values values_;
  double shortfall_ = 0;
};

std::vector<std::pair<std::string, FeaturePtr>> Classes(const CertifyOptions& options,
                                                        const Motion& motion) {
  const int n = static_cast<int>(motion.scales.size());
  std::vector<InputColumn> shifted(n), scaled(n);
  for (int j = 0; j < n; ++j) {
    shifted[j] = {.source = j, .centre = -options.equilibrium[j]};
    scaled[j] = {.source = j, .scale = motion.scales[j]};
  }
  if (options.features) return {{"given features", OnColumns(options.features, n, shifted)}};
  const auto wanted = [&](FunctionClass one) {
    return options.function == one || options.function == FunctionClass::kAuto;
  };
  std::vector<std::pair<std::string, FeaturePtr>> classes;
  if (wanted(FunctionClass::kQuadratic)) classes.emplace_back("quadratic", IdentityFeatures(n));
  for (const int degree : options.degree > 0 ? std::vector{options.degree} : std::vector{2, 3}) {
    // Unless it is asked for, a polynomial must have fewer monomials than a network is worth.
    const bool asked =
        options.degree > 0 || (degree == 2 && options.function == FunctionClass::kPolynomial);
    if (!wanted(FunctionClass::kPolynomial) || (!asked && n > (degree == 2 ? 12 : 6))) continue;
    classes.emplace_back(std::format("polynomial of degree {}", degree),
                         OnColumns(PolynomialFeatures(n, degree), n, scaled));
  }
  if (wanted(FunctionClass::kNetwork)) classes.emplace_back("network", nullptr);
  return classes;
}

// The point of each of some trajectories that is farthest out.
Matrix Peaks(std::span<const Samples> samples) {
  Matrix peaks;
  for (const Samples& some : samples.first(std::min<size_t>(samples.size(), 300))) {
    const auto peak = std::max_element(some.distances.begin(), some.distances.end());
    if (peak != some.distances.end() && *peak > 0)
      peaks.AppendRow(some.points[2 * static_cast<int>(peak - some.distances.begin())]);
  }
  return peaks;
}

}  // namespace

bool Rule::BrokenBy(const Samples& samples, const Vector& values, Difference difference) const {
  for (size_t t = 0; t < samples.distances.size(); ++t) {
    if (samples.distances[t] <= radius && radius > 0) continue;
    if (!(difference.Level(values[2 * t], values[2 * t + 1], rate) <= level)) return true;
  }
  return false;
}

std::vector<Candidate> Search::Run() const {
  const double given = options.rate > 0 && difference.discrete ? 1 - options.rate : options.rate;
  const bool barrier = options.condition == Condition::kBarrier;
  std::vector<Candidate> candidates;
  const auto add = [&](Candidate candidate) {
    candidates.push_back(std::move(candidate));
    return candidates.back().good();
  };
  for (const auto& [name, features] : Classes(options, motion)) {
    // A network is slow, and generalises worst, so it is not tried just for a better figure.
    const auto will_do = [](const Candidate& one) { return one.passes && one.merit >= 0.2; };
    if (!features && std::any_of(candidates.begin(), candidates.end(), will_do)) break;
    const Candidate blank{{motion.points, motion.scales, features, options.seed}, name};
    // Exactly at the equilibrium V̇/V means nothing, but a level must hold there too.
    Goal goal{difference, radius, motion.time};
    goal.outliers = options.outliers;
    goal.poll = options.poll;
    Goal with_level = goal;
    if (radius == 0) with_level.radius = -1;
    if (barrier) {
      with_level.rate = given > 0             ? given
                        : difference.discrete ? -std::expm1(-1 / motion.time)
                                              : 1 / motion.time;
      with_level.anchors = unsafe;
      with_level.separates = true;
      if (add(Attempt(*this, blank, with_level).WithBarrier())) break;
      continue;
    }
    // V could hide a state that never settles under its floor, by giving it little weight.
    const bool may_have_floor = difference.discrete && Square(motion.rest) < options.most_floor;
    bool good = add(Attempt(*this, blank, goal).WithRate(given));
    // A network's fit is local, so one that is short of the trajectories' own rate starts again.
    constexpr double kNearlyBest = 1.45;
    if (!features && candidates.back().passes && candidates.back().merit < kNearlyBest) {
      const Candidate other{{motion.points, motion.scales, features, ~options.seed}, name};
      good |= add(Attempt(*this, other, goal).WithRate(given));
    }
    if (good || !motion.shrinks) break;
    if (may_have_floor) {
      with_level.rate = given > 0 ? given : std::min(-std::expm1(-0.3 * motion.decay), 0.5);
      with_level.anchors = Peaks(samples);
      if (add(Attempt(*this, blank, with_level).WithFloor(given))) break;
    } else if (options.radius < 0 && radius > 0 && 2 * radius < motion.peak / 4) {
      goal.radius = 2 * radius;  // the noise may matter further out than it seemed
      if (add(Attempt(*this, blank, goal).WithRate(given))) break;
    }
  }
  return candidates;
}

}  // namespace knr
