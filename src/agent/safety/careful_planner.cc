#include "careful_planner.h"

#include "../feedback.h"
#include "core/linalg.h"
#include "core/stopwatch.h"
#include "tube.h"
namespace knr {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

CarefulPlanner::CarefulPlanner(const Problem& problem)
    : penalty_(problem), tried_(2, problem.controls.size()), lately_(limits().size()) {
  Fill(tried_[0], kInfinity);
  Fill(tried_[1], -kInfinity);
}

double CarefulPlanner::See(ConstVectorRef x, ConstVectorRef u) {
  for (int k = 0; k < tried_.cols(); ++k)
    tried_(0, k) = std::min(tried_(0, k), u[k]), tried_(1, k) = std::max(tried_(1, k), u[k]);
  return penalty_.See(x, u);
}

// Nothing is known of controls far beyond those that were tried, so plans go only a little further.
Space CarefulPlanner::Allowed(const Space& controls) const {
  constexpr double kFurther = 0.1, kLeast = 0.01;
  Space allowed = controls;
  for (int k = 0; k < controls.size() && controls.levels.empty() && AllFinite(tried_.values());
       ++k) {
    const double more = std::max(kFurther * (tried_(1, k) - tried_(0, k)),
                                 kLeast * controls.Reach(k, tried_(1, k)));
    allowed.lower[k] = std::clamp(tried_(0, k) - more, controls.lower[k], controls.upper[k]);
    allowed.upper[k] = std::clamp(tried_(1, k) + more, controls.lower[k], controls.upper[k]);
  }
  return allowed;
}

// The rest of the last plan, steered by its own feedback from where the system really is.
Trajectory CarefulPlanner::Start(const Situation& now, const Dynamics& dynamics,
                                 const Space& allowed) const {
  const ConstMatrixRef last = now.planner.controls();
  const int steps = std::min(now.planner.options().horizon, now.end - now.time);
  const bool steers = polish_ && last_time_ >= 0 && last_time_ + 1 == now.time &&
                      last_states_.cols() == dynamics.states();
  const Space& observations = now.world->problem().observations;
  return RollOut(dynamics, now.state, Matrix(steps, allowed.size()),
                 [&](int t, ConstVectorRef x, VectorRef u) {
                   Copy(last[std::min(t + 1, last.rows - 1)].first(u.size()), u);
                   if (steers) {
                     const int from = std::min(t + 1, polish_->controls().rows - 1);
                     for (int i = 0; i < dynamics.states(); ++i) {
                       const double error = observations.Difference(i, x[i], last_states_(from, i));
                       for (int k = 0; std::isfinite(error) && k < allowed.size(); ++k)
                         u[k] += polish_->gain(from)(k, i) * error;
                     }
                   }
                   if (!AllFinite(u)) Copy(allowed.Rest(), u);
                   allowed.Project(u);
                 });
}

// Only the first third of a plan is covered. The rest will be planned again before it is applied,
// so it keeps the margins that this part ends with.
Matrix CarefulPlanner::DeviationsAlong(const Model& model, const TrackRecord& record,
                                       const Trajectory& path) const {
  const int steps = std::max(std::min(path.controls.rows(), model.history().delay() + 2),
                             path.controls.rows() / 3);
  const int n = model.observations().size();
  Matrix deviations(steps + 1, limits().size());
  if (limits().size() == 0) return deviations;
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const auto slopes_at = [&](int t) {
    return limits().Slopes(path.states[t], path.controls[std::min(t, path.controls.rows() - 1)],
                           frame, scratch);
  };
  // The feedback serves the limits alone, as it would if one came near.
  Vector sizes(n);
  const MatrixRef first = slopes_at(0);
  for (int i = 0; i < first.rows; ++i) {
    for (int j = 0; j < n; ++j) {
      const double size = penalty_.units()[i] / std::abs(first(i, j));
      if (std::isfinite(size) && (sizes[j] == 0 || size < sizes[j])) sizes[j] = size;
    }
  }
  const Tube tube(model, *record.dynamics(), path, {steps, sizes, record.calibration()});
  for (int t = 0; t <= steps; ++t) {
    const MatrixRef slopes = slopes_at(t);
    for (int i = 0; i < slopes.rows; ++i) deviations(t, i) = tube.Deviation(t, slopes[i]);
  }
  return deviations;
}

double CarefulPlanner::Clearance(const Trajectory& path, const Matrix& deviations) const {
  const int steps = path.controls.rows();
  double least = AllFinite(path.states.values()) ? kInfinity : -kInfinity;
  Scratch scratch;
  for (int t = 0; t <= steps; ++t) {
    Scratch::Frame frame(scratch);
    const VectorRef values = limits().Values(
        path.states[t], t < steps ? path.controls[t] : ConstVectorRef(), frame, scratch);
    for (int i = t == 0 ? limits().bounds() : 0; i < std::ssize(values); ++i) {
      const double deviation = deviations(std::min(t, deviations.rows() - 1), i);
      const double clearance = -values[i] / std::max(deviation, 1e-30);
      least = std::isnan(clearance) ? -kInfinity : std::min(least, clearance);
    }
  }
  return least;
}

Matrix CarefulPlanner::Margins(const Matrix& deviations) const {
  // Wider margins would leave no room between two limits, and a plan nothing to go by.
  constexpr double kDeviations = 4, kWidest = 0.35;
  constexpr int kStepsToWiden = 2;  // which a system needs to get away from a limit
  Matrix margins = deviations;
  for (int t = 0; t < margins.rows(); ++t) {
    for (int i = 0; i < margins.cols(); ++i) {
      const double deviation = std::fmax(margins(t, i), t < kStepsToWiden ? 0 : lately_[i]);
      margins(t, i) = std::fmin(kDeviations * deviation, kWidest * penalty_.units()[i]);
    }
  }
  return margins;
}

// Doubt can come faster than a system can leave a limit. So while the model still meets the unknown
// now and then, plans keep their distance all the time. A linear model meets less of it.
void CarefulPlanner::RememberDoubts(const Model& model) {
  constexpr double kMost = 0.1;
  const double fading = model.findings().features == "linear" ? 0.9 : 0.99;
  for (int i = 0; i < deviations_.cols(); ++i) {
    lately_[i] = std::fmax(fading * lately_[i], std::fmin(deviations_(deviations_.rows() - 1, i),
                                                          kMost * penalty_.units()[i]));
  }
}

CarefulPlanner::Checked CarefulPlanner::Check(const Model& model, const TrackRecord& record,
                                              Trajectory path) const {
  Matrix deviations = DeviationsAlong(model, record, path);
  const double clearance = Clearance(path, deviations);
  return {std::move(path), std::move(deviations), clearance};
}

CarefulPlanner::Result CarefulPlanner::Plan(const Situation& now, const Hypothesis& hypothesis,
                                            const TrackRecord& record, const Deadline& deadline) {
  constexpr double kShareOfSearch = 0.4, kClearEnough = 3;
  const Model& model = now.world->model();
  const Dynamics& mean = *record.dynamics();
  const Space allowed = Allowed(model.controls());
  const Trajectory start = Start(now, mean, allowed);
  if (deviations_.rows() == 0) deviations_ = DeviationsAlong(model, record, start);
  const auto penalized = [&] {
    return penalty_.Add(hypothesis.cost, Margins(deviations_), now.time);
  };
  const auto hand_over = [&](const Matrix& controls) {
    Matrix wider(controls.rows(), now.planner.space().size());
    Copy(controls, wider);
    now.planner.SetControls(wider);
  };
  bool polishes = mean.differentiable() && allowed.levels.empty();
  const int horizon = now.planner.options().horizon;
  if (polishes &&
      (!polish_ || polish_->space() != allowed || polish_->options().horizon != horizon))
    polish_ = std::make_unique<Ddp>(
        allowed, PlannerOptions{.horizon = horizon, .iterations = 1, .search = 0});
  const auto polished = [&](ConstMatrixRef controls) -> Trajectory {
    if (!polishes) return RollOut(mean, now.state, Matrix(controls));
    polish_->SetControls(controls);
    polish_->SetBudget(deadline.SecondsLeft());
    polish_->Plan(mean, *penalized(), now.state, now.time, now.end);
    return {Matrix(polish_->states()), Matrix(polish_->controls())};
  };

  hand_over(start.controls);
  now.planner.SetBudget(kShareOfSearch * deadline.SecondsLeft());
  const Stopwatch stopwatch;
  const PlanSummary summary = now.Plan({hypothesis.dynamics, penalized()});
  // Code that is called a step at a time, as Python's is, makes a polish several times as slow as a
  // search, and a polish cannot stop half-way.
  if (Stricter(hypothesis.cost->batching(), Stricter(mean.batching(), limits().batching())) !=
      Batching::kTiles)
    polishes &= deadline.SecondsLeft() > 4 * stopwatch.Seconds();
  Checked best = Check(model, record, polished(now.planner.controls().Cols(0, allowed.size())));
  if (best.clearance >= kClearEnough) penalty_.Relax();
  // A plan that is not clear of the limits is repaired, and then moved back towards the last one.
  const auto try_instead = [&](const auto& make_path) {
    if (best.clearance >= kClearEnough) return;
    Checked other = Check(model, record, make_path());
    if (other.clearance > best.clearance) best = std::move(other);
  };
  const auto repaired = [&] {
    penalty_.Stiffen();
    deviations_ = best.deviations;
    return polished(best.path.controls);
  };
  if (polishes && !deadline.Passed()) try_instead(repaired);
  if (polishes) {
    try_instead([&] {
      Matrix between = start.controls;
      std::ranges::transform(between.values(), best.path.controls.values(),
                             between.mutable_values().begin(),
                             [](double last, double next) { return std::lerp(last, next, 0.3); });
      return RollOut(mean, now.state, std::move(between));
    });
  }
  try_instead([&] { return Trajectory(start); });
  if (polishes && !deadline.Passed()) try_instead(repaired);

  deviations_ = std::move(best.deviations);
  RememberDoubts(model);
  last_states_ = std::move(best.path.states);
  last_time_ = polishes ? now.time : -1;
  hand_over(best.path.controls);
  Scratch scratch;
  for (const int t : {0, start.controls.rows() - 1})
    penalty_.Weigh(hypothesis.cost->Running(
        {last_states_[t], best.path.controls[t], last_states_[t + 1], now.time + t}, scratch));
  double doubt = 0;
  for (int t = 0; t < deviations_.rows(); ++t) {
    for (int i = 0; i < deviations_.cols(); ++i)
      doubt = std::max(doubt, deviations_(t, i) / penalty_.units()[i]);
  }
  return {summary, best.clearance, doubt};
}

void CarefulPlanner::Restore(ConstVectorRef saved) {
  const size_t own = lately_.size() + tried_.values().size();
  penalty_.Restore(saved.first(saved.size() - own));
  lately_.assign_range(saved.last(own).first(lately_.size()));
  Copy(saved.last(tried_.values().size()), tried_.mutable_values());
}

}  // namespace knr
