// The choices on the training trajectories, and the one look at the holdout.
#include <algorithm>
#include <cmath>

#include "core/require.h"
#include "endings.h"
#include "knr/certificates/bounds.h"
#include "knr/core/threads.h"
#include "search.h"
#include "smoothing.h"
#include "split.h"

namespace knr {
namespace {

void RequireStates(std::string_view name, const Matrix& states, int size) {
  Require(states.rows() == 0 || states.cols() == size, "{} has {} states, not {}", name,
          states.cols(), size);
  for (const double& value : states.values()) {
    if (std::abs(value) < 1e30) continue;
    const auto at = &value - states.values().data();
    Fail("{} has {} in row {}, state {}", name, value, at / size, at % size);
  }
}

CertifyOptions Checked(const std::vector<Path>& paths, CertifyOptions options) {
  constexpr int kMostStates = 256;
  options = Validated("certify", options);
  Require(!paths.empty(), "there are no trajectories");
  const int n = paths[0].states.cols(), least = options.discrete ? 2 : 5;
  Require(n >= 1 && n <= kMostStates, "there are {} states; a certificate takes from 1 to {}", n,
          kMostStates);
  for (size_t i = 0; i < paths.size(); ++i) {
    const auto& [states, times] = paths[i];
    RequireStates(std::format("trajectory {}", i), states, n);
    Require(states.rows() >= least, "trajectory {} has {} samples; it needs {}", i, states.rows(),
            least);
    Require(std::ssize(times) == states.rows(), "trajectory {} has {} times for {} samples", i,
            times.size(), states.rows());
    for (size_t t = 1; t < times.size(); ++t) {
      if (!(times[t] > times[t - 1] && std::isfinite(times[t] - times[t - 1])))
        Fail("the time of trajectory {} does not increase at row {}", i, t);
    }
  }
  if (options.equilibrium.empty()) options.equilibrium.resize(n);
  RequireFinite("equilibrium", options.equilibrium, n);
  RequireStates("safe", options.safe, n);
  RequireStates("unsafe", options.unsafe, n);
  const bool barrier = options.condition == Condition::kBarrier;
  Require(!barrier || options.unsafe.rows() > 0,
          "a barrier needs unsafe states, or else a constant would pass");
  Require(barrier || options.safe.rows() + options.unsafe.rows() == 0,
          "safe and unsafe states are for the condition barrier");
  Require(!options.discrete || options.rate < 1,
          "certify.rate is {}; in discrete time it is ρ, and below 1", options.rate);
  Require(options.window == 0 || options.window >= 5,
          "certify.window is {}; it must be 0, or at least 5", options.window);
  Require(options.condition != Condition::kIncremental || paths.size() >= 2,
          "an incremental certificate needs two trajectories");
  Require(!options.features || options.features->inputs() == n,
          "the features must take the {} states", n);
  return options;
}

// Where noise, or the rounding of the data or of the equilibrium, hides the motion. A ball that
// would hide much of the motion is refused.
double NoisyRadius(std::span<const Path> paths, int states, const Motion& motion,
                   const Noise& noise) {
  constexpr double kDeviations = 15;
  if (!motion.shrinks) return 0;
  const double rest = paths[0].states.cols() == states ? RestingDistance(paths) : 0;
  const double blur = std::max(noise.slope / motion.decay, rest < motion.peak / 100 ? rest : 0);
  const double radius = std::clamp(kDeviations * blur, 1e-8 * motion.peak, motion.peak / 4);
  const auto enters = [&](const Path& path) {
    return Distance(path.states[path.states.rows() - 1], states) < radius;
  };
  return radius > 1e-4 * motion.peak || std::any_of(paths.begin(), paths.end(), enters) ? radius
                                                                                        : 0;
}

// The highest rate of the condition that a mode with this decay can keep up, less a margin.
double MostRate(double decay, const Path& path, Difference difference) {
  constexpr double kShare = 0.98;
  if (!difference.discrete) return kShare * 2 * decay;
  const double step = (path.times.back() - path.times[0]) / (path.states.rows() - 1);
  return -std::expm1(-kShare * 2 * decay * step * difference.stride);
}

Certificate CertifyChecked(const std::vector<Path>& paths, const CertifyOptions& options) {
  const int n = paths[0].states.cols();
  const bool barrier = options.condition == Condition::kBarrier;
  const Split split(paths, options);
  const int count = split.size(), training = split.training();

  std::vector<Path> some(std::min(training, 300));
  for (size_t i = 0; i < some.size(); ++i) some[i] = split[i];
  Motion motion = MeasureMotion(some, n, options.discrete);
  Vector astray;
  if (options.condition == Condition::kLyapunov) astray = GatheringElsewhere(some, motion.peak);
  for (size_t j = 0; j < astray.size(); ++j) astray[j] += options.equilibrium[j];
  if (!astray.empty()) motion.shrinks = false;
  const Noise noise = options.discrete ? Noise{0, 0} : MeasureNoise(some, options.window);
  Difference difference = options.discrete ? Difference{} : Difference{1e-4 * motion.time, false};
  const double radius = options.radius >= 0           ? options.radius
                        : barrier || options.discrete ? 0
                                                      : NoisyRadius(some, n, motion, noise);
  // A barrier claims nothing about where trajectories go.
  const bool converges = !barrier && motion.shrinks;
  for (Path& path : some) path = Deviation(std::move(path), n);
  const Endings endings(some, motion.scales, options.most_floor);
  const auto sample = [&](int first, int end) {
    std::vector<Samples> samples(end - first);
    ParallelFor(end - first, [&](int i, int) {
      const Path path = split[first + i];
      // One that settles elsewhere gives no sample. So V is not bent to fit it, and it offends.
      if (converges && endings.Stalls(Deviation(path, n))) return;
      samples[i] =
          MakeSamples(path, n, difference, noise.window, noise.window > kLeastWindow, barrier);
    });
    return samples;
  };

  std::vector<Samples> samples;
  const Matrix safe = Centred(options.safe, options.equilibrium);
  const auto search = [&](const CertifyOptions& chosen, int stride) {
    difference.stride = stride;
    samples = sample(0, training);
    for (int i = 0; i < safe.rows(); ++i) {
      Samples& host = samples[i % training];
      for (int k = 0; k < 2; ++k) host.points.AppendRow(safe[i]);
      host.distances.push_back(Distance(safe[i], n));
    }
    Search search{chosen,     samples, motion.Every(stride),
                  difference, radius,  Centred(options.unsafe, options.equilibrium)};
    if (!endings.modes().persists)
      search.most_rate = MostRate(endings.modes().decay, some[0], difference);
    return search.Run();
  };
  int stride = options.discrete ? options.stride : 1;
  if (stride == 0) {
    CertifyOptions simple = options;
    if (simple.function == FunctionClass::kAuto) simple.function = FunctionClass::kQuadratic;
    const int most = std::max(1, (some[0].states.rows() - 1) / 2);
    for (stride = 1; stride < most && !search(simple, stride).back().good();)
      stride = std::min(2 * stride, most);
    if (stride > 1) stride = std::min(2 * stride, most);  // the first that passes does so narrowly
  }
  const std::vector<Candidate> candidates = search(options, stride);
  const Candidate& best = *std::max_element(candidates.begin(), candidates.end());

  Certificate result{{.condition = options.condition,
                      .discrete = options.discrete,
                      .confidence = options.confidence,
                      .rate = options.discrete ? 1 - best.rule.rate : best.rule.rate,
                      .level = best.rule.level,
                      .floor = best.floor,
                      .radius = std::max(0.0, best.rule.radius),
                      .window = noise.window,
                      .stride = stride,
                      .function = best.name},
                     options.equilibrium,
                     best.potential};
  for (const Candidate& one : candidates)
    result.tried.push_back(
        std::format("{}: {} ({})", one.name, one.passes ? "passes" : "fails", one.reached));
  const auto find_offenders = [&](int first) {
    const std::vector<Vector> values = ValuesOf(best.potential, samples);
    for (size_t i = 0; i < samples.size(); ++i) {
      // A trajectory that gives no sample shows nothing, and so counts against the certificate.
      if (samples[i].count() == 0 || best.rule.BrokenBy(samples[i], values[i], difference) ||
          (best.floor > 0 && endings.EndsFar(Deviation(split[first + i], n)))) {
        result.offenders.push_back(split.source(first + i));
      }
    }
  };
  result.repeats = split.repeats();
  Claim& claim = result.claim;
  claim.holdout = count - training;
  const double least_bound = BinomialBound(0, claim.holdout, 1 - options.confidence);
  if (!astray.empty()) {
    claim.failure = std::format(
        "the trajectories end around ({:n:.6g}), which is not the given equilibrium", astray);
  } else if (!barrier && !motion.shrinks && count > 1) {
    claim.failure = options.condition == Condition::kIncremental
                        ? "most pairs of trajectories end no nearer to each other than they began"
                        : "most trajectories end no nearer to the equilibrium than they began";
  } else if (converges && endings.modes().persists) {
    claim.failure = "the trajectories have a slow mode that grows, or is not seen to decay";
  } else if (!best.passes && count > 1) {
    claim.failure = "no function that was tried meets the condition on the training trajectories";
  }
  if (!claim.failure.empty()) {
    find_offenders(0);
    return result;
  }

  samples = sample(training, count);
  find_offenders(training);
  for (int i = training; i < count; ++i) result.held_out.push_back(split.source(i));
  claim.violations = static_cast<int>(result.offenders.size());
  const double bound = BinomialBound(claim.violations, claim.holdout, 1 - options.confidence);
  claim.certified = bound <= options.most_error && bound < 1;
  if (claim.certified) {
    claim.error_bound = bound;
  } else if (least_bound > options.most_error || claim.holdout == 0) {
    claim.failure = std::format("{} held-out trajectories are too few to bound the error by {}",
                                claim.holdout, options.most_error);
    if (result.repeats > 0)
      claim.failure += std::format(" ({} of those given repeat others)", result.repeats);
  } else {
    claim.failure =
        std::format("{} of the {} held-out trajectories break the condition or settle elsewhere",
                    claim.violations, claim.holdout);
  }
  return result;
}

}  // namespace

void CheckPaths(const std::vector<Path>& paths, const CertifyOptions& options) {
  Checked(paths, options);
}

Certificate Certify(const std::vector<Path>& paths, const CertifyOptions& options) {
  return CertifyChecked(paths, Checked(paths, options));
}

}  // namespace knr
