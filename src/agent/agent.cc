#include "knr/agent/agent.h"

#include "knr/core/internal/require.h"
#include "knr/core/linalg.h"
#include "knr/core/random.h"

namespace knr {
namespace {

Problem Checked(Problem problem) {
  problem.Validate();
  return problem;
}

Problem WithFeatures(Problem problem, FeaturePtr features) {
  if (!features) Fail("features is null");
  problem.prior = {.features = std::move(features), .nominal = problem.prior.nominal};
  return problem;
}

}  // namespace

Agent::Agent(Problem problem, const AgentOptions& options, PlannerFactory make_planner)
    : problem_(Checked(std::move(problem))),
      options_(Validated("", options)),
      model_(problem_.observations, problem_.controls, problem_.prior, options_.model,
             DeriveSeed(options_.seed, "model")),
      make_planner_(std::move(make_planner)) {
  if (options_.planner.horizon == 0) options_.planner.horizon = problem_.horizon;
  Space controls = problem_.controls;
  if (hallucinates()) {
    controls.names.clear();
    controls.lower.resize(controls.lower.size() + problem_.observations.size(), -1);
    controls.upper.resize(controls.lower.size(), 1);
  }
  planner_ = make_planner_(controls, options_.planner);
  Require(planner_ != nullptr, "the planner's factory returned null");
}

Agent::Agent(Problem problem, FeaturePtr features, const AgentOptions& options)
    : Agent(WithFeatures(std::move(problem), std::move(features)), options) {}

bool Agent::hallucinates() const {
  return options_.exploration == Exploration::kOptimistic &&
         options_.optimism == Optimism::kHallucinated;
}

bool Agent::warming_up() const {
  return !model_.fixed() && model_.transitions() < options_.random_steps;
}

void Agent::BeginEpisode(CostPtr cost) {
  if (cost) {
    Problem changed = problem_;
    changed.cost = std::move(cost);
    problem_ = Checked(std::move(changed));
  }
  EndEpisode();
  time_ = 0;
  Refine();
  ++episode_;
  planner_->Reset(DeriveSeed(options_.seed, "planner", episode_));
  dynamics_ = nullptr;
}

void Agent::EndEpisode() {
  if (held_back_.rows() == 0) return;
  const int n = problem_.observations.size(), m = problem_.controls.size();
  model_.AddRows(held_back_.Cols(0, n), held_back_.Cols(n, m), held_back_.Cols(n + m, n));
  held_back_ = Matrix();
  dynamics_stale_ = true;
}

void Agent::Refine() {
  if (warming_up() || (options_.update == Update::kEpisode && time_ > 0)) return;
  if (model_.RefitDue(FitEffort::kEvidence)) model_.Refit(FitEffort::kEvidence);
}

Vector Agent::Act(ConstVectorRef observation) {
  RequireFinite("observation", observation, problem_.observations.size());
  if (episode_ == 0) BeginEpisode();
  if (options_.exploration == Exploration::kRandom || warming_up()) {
    Random random(DeriveSeed(options_.seed, "random controls", episode_), "", time_);
    return problem_.controls.Sample(random);
  }
  if (!dynamics_ || dynamics_->features() != model_.features() || OffsetIsSpent(observation)) {
    DrawOffset();
    if (options_.exploration == Exploration::kOptimistic && !hallucinates()) {
      ChooseOptimisticOffset(observation);
    }
  }
  if (dynamics_stale_) UpdateDynamics();
  last_plan_ = Plan(observation);
  const ConstVectorRef control = planner_->controls()[0].first(problem_.controls.size());
  return {control.begin(), control.end()};
}

PlanSummary Agent::Plan(ConstVectorRef observation) {
  // A system that runs past its episode's length is taken to have no end.
  const int end = time_ < problem_.steps ? problem_.steps : Planner::kNoEnd;
  return planner_->Plan(*dynamics_, *problem_.cost, observation, time_, end);
}

void Agent::Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next) {
  RequireFinite("observation", observation, problem_.observations.size());
  RequireFinite("control", control, problem_.controls.size());
  RequireFinite("next observation", next, problem_.observations.size());
  if (episode_ == 0) BeginEpisode();
  if (options_.update == Update::kEpisode) {
    Vector row;
    for (const auto part : {observation, control, next})
      row.insert(row.end(), part.begin(), part.end());
    held_back_.AppendRow(row);
  } else {
    // Whoever does not call Refine still gets features on the scale of the data.
    constexpr int kEarlyRows = 512;
    model_.Add(observation, control, next);
    const bool early = model_.evidence_rows() == 0 && model_.transitions() <= kEarlyRows;
    if (!warming_up() && (early ? model_.RefitDue(FitEffort::kStandardize) : model_.Outgrown())) {
      model_.Refit(FitEffort::kStandardize);
    }
    dynamics_stale_ = true;
  }
  ++time_;
}

void Agent::SetModel(Model model) {
  RequireModelFits(model, problem_);
  model_ = std::move(model);
  dynamics_ = nullptr;
}

Record Agent::Save() const {
  Record record;
  record.Set("model", model_.Save());
  record.Set("held_back", held_back_);
  record.Set("episode", episode_);
  return record;
}

void Agent::Restore(const Record& record) {
  Matrix held_back = record.GetMatrix("held_back");
  const int width = 2 * problem_.observations.size() + problem_.controls.size();
  Require(held_back.rows() == 0 || held_back.cols() == width, "the saved transitions do not fit");
  const int episode = record.GetInt("episode");
  SetModel(Model::Load(record.GetChild("model"), problem_.prior));
  held_back_ = std::move(held_back);
  episode_ = episode;
}

}  // namespace knr
