#include "knr/imitation/imitate.h"

#include <algorithm>

#include "core/linalg.h"
#include "core/require.h"
#include "policy_fitter.h"
#include "stability_penalty.h"

namespace knr {
namespace {

using Effort = PolicyFitter::Effort;

struct Pairs {
  Matrix x, u;

  void Add(const std::vector<Demonstration>& demonstrations, int observations) {
    for (const Demonstration& one : demonstrations) {
      for (int t = 0; t < one.expert.rows(); ++t) {
        x.AppendRow(one.states[t].first(observations));
        u.AppendRow(one.expert[t]);
      }
    }
  }

  // The mean of ‖π(x) − u‖.
  double Error(const LearnedPolicy& policy) const {
    const Matrix given = policy(x);
    double sum = 0;
    for (int i = 0; i < u.rows(); ++i) sum += std::sqrt(SquaredDistance(given[i], u[i]));
    return sum / u.rows();
  }
};

// It is tried only if the origin lies among the starts.
bool RestsAtOrigin(const ImitationProblem& problem, ConstMatrixRef starts) {
  if (problem.dynamics->states() != problem.observations.size()) return false;
  for (int j = 0; j < starts.cols; ++j) {
    const Vector column = Matrix(starts.Cols(j, 1)).values();
    if (std::ranges::min(column) > 0 || std::ranges::max(column) < 0) return false;
  }
  const Matrix origin(1, starts.cols), rest(1, problem.controls.size());
  Matrix u = rest, next = origin;
  problem.make_expert(0)(origin, 0, u);
  if (u != rest) return false;
  problem.dynamics->StepRows(origin, u, next);
  return next == origin;
}

}  // namespace

void CheckOptions(const ImitateOptions& options, bool has_expert, bool has_features) {
  Validated("imitate", options);
  const bool cmile = options.method == Method::kCmile || options.method == Method::kCmileAgg;
  Require(
      has_expert || options.method == Method::kBc,
      "this method must ask the expert about new states; recorded demonstrations allow only bc");
  Require(options.stability == 0 || (cmile && !has_features),
          "the stability penalty is for cmile and cmile-agg, with a network policy");
}

void ImitateOptions::List(Fields& fields) {
  fields.Add("method", method, {"bc", "smile", "dagger", "cmile", "cmile-agg"}, "How to imitate.");
  fields.Add("rounds", rounds, 1, 1000,
             "At most so many rounds share the trajectories; bc has one.");
  fields.Add("mixing", mixing, 1e-3, 1,
             "Each round takes this share from the expert's part in the rollouts.");
  fields.Add("width", width, 1, 1024, "Of the network's hidden layers.");
  fields.Add("layers", layers, 0, 4, "How many hidden layers.");
  fields.Add("steps", steps, 0, 100'000'000,
             "Steps of training in a round. 0 follows from the data's size.");
  fields.Add("ridge", ridge, 1e-16, 1e6, "Of a policy on features, relative to their size.");
  fields.Add("trust", trust, 1e-6, 1e6,
             "How far a round of CMILe may move the parameters, relative to their length.");
  fields.Add("compress", compress,
             "Whether a mixture of the rounds' policies is replaced by a single one that is about "
             "as good.");
  fields.Add("stability", stability, 0, 1e6,
             "The weight of CMILe's stability penalty; 0 for none.");
  fields.Add("stability_rate", stability_rate, 0, 1,
             "The factor by which that asks V to fall in a step.");
}

LearnedPolicy Imitate(const ImitationProblem& problem, ConstMatrixRef starts,
                      const ImitateOptions& options) {
  CheckOptions(options, true, options.features != nullptr);
  problem.Validate();
  Require(starts.rows > 0 && starts.cols == problem.dynamics->states(),
          "the starts are {} by {}; they must be trajectories by {}", starts.rows, starts.cols,
          problem.dynamics->states());
  problem.RequireRoomFor(starts.rows);
  const Method method = options.method;
  const int rounds = method == Method::kBc ? 1 : std::min(options.rounds, starts.rows);
  const bool mixes = method != Method::kBc && method != Method::kDagger;
  const bool aggregates = method == Method::kDagger || method == Method::kCmileAgg;
  const bool trusts = method == Method::kCmile || method == Method::kCmileAgg;
  std::optional<PolicyFitter> learner;
  std::optional<LearnedPolicy> acting;  // the expert has the weight that its members leave
  std::optional<StabilityPenalty> penalty;
  std::vector<LearnedPolicy> fits;
  Pairs all;
  const Steering steering = [&](int, int, ConstMatrixRef x, ConstMatrixRef expert, MatrixRef u,
                                Scratch& scratch) { acting->Evaluate(x, u, scratch, expert); };
  for (int round = 0, done = 0; round < rounds; ++round) {
    const int count = (starts.rows - done) / (rounds - round);
    const std::vector<Demonstration> demonstrations =
        Demonstrate(problem, starts.Rows(done, count), acting ? steering : nullptr,
                    DeriveSeed(options.seed, "round", round), options.poll);
    done += count;
    Pairs fresh;
    fresh.Add(demonstrations, problem.observations.size());
    if (rounds > 1) all.Add(demonstrations, problem.observations.size());
    if (!learner) {
      learner.emplace(problem.observations, problem.controls, fresh.x, fresh.u,
                      RestsAtOrigin(problem, starts), options);
      if (options.stability > 0) penalty.emplace(problem, options, demonstrations);
    }
    const double error = fits.empty() ? std::nan("") : fresh.Error(fits.back());
    if (!aggregates) learner->Forget();
    learner->Add(fresh.x, fresh.u);
    if (penalty) penalty->Sample(learner->blank(), demonstrations);
    const PolicyFitter::Penalty add = [&](const Network& network, VectorRef gradient) {
      penalty->AddGradient(network, gradient);
    };
    const Effort effort = (mixes ? round == 0 : round + 1 == rounds) ? Effort::kThorough
                          : mixes                                    ? Effort::kUsual
                                                                     : Effort::kRough;
    const Network& fit = learner->Fit(effort, trusts && round > 0, penalty ? add : nullptr);
    fits.emplace_back(learner->blank()).Mix(1, fit);
    if (!mixes || !acting) acting = learner->blank();
    acting->Mix(mixes ? options.mixing : 1 - std::pow(1 - options.mixing, round + 1), fit);
    if (options.on_round) options.on_round(done, error);
  }
  if (rounds == 1) return fits[0];
  if (!mixes) {
    // The best on all the states that the rounds have met.
    Vector errors(fits.size());
    for (size_t k = 0; k < fits.size(); ++k) errors[k] = all.Error(fits[k]);
    return fits[std::ranges::min_element(errors) - errors.begin()];
  }
  acting->Normalize();
  if (!options.compress || options.stability > 0) return *acting;
  // One network learns from the mixture, and takes its place unless that costs much accuracy.
  constexpr double kMostLoss = 1.25;
  LearnedPolicy single = learner->blank();
  learner->Forget();
  learner->Add(all.x, (*acting)(all.x));
  single.Mix(1, learner->Fit(Effort::kThorough, false));
  return all.Error(single) <= kMostLoss * all.Error(*acting) ? single : *acting;
}

LearnedPolicy Clone(const Space& observations, const Space& controls, ConstMatrixRef x,
                    ConstMatrixRef u, const ImitateOptions& options) {
  CheckOptions(options, false, options.features != nullptr);
  Require(x.rows == u.rows && x.rows > 0,
          "there are {} observations and {} controls; they must be as many, and not 0", x.rows,
          u.rows);
  observations.Validate("observations");
  for (int i = 0; i < x.rows; ++i) {
    RequireFinite("an observation", x[i], observations.size());
    RequireFinite("a control", u[i], controls.size());
  }
  PolicyFitter learner(observations, controls, x, u, false, options);
  learner.Add(x, u);
  LearnedPolicy policy = learner.blank();
  policy.Mix(1, learner.Fit(Effort::kThorough, false));
  return policy;
}

}  // namespace knr
