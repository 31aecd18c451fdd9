// An ensemble of networks, in the style of PETS.
#include <ranges>

#include "knr/agent/explorer.h"
#include "knr/agent/learner.h"
#include "knr/baselines/baselines.h"
#include "knr/core/error.h"
#include "knr/core/repeated.h"

namespace knr {
namespace {

using Members = std::vector<Hypothesis>;

// The members side by side, each with a state of its own, under the same controls.
class Stacked final : public Dynamics {
 public:
  explicit Stacked(Members members)
      : Dynamics(members[0].dynamics->states() * static_cast<int>(members.size()),
                 members[0].dynamics->controls()),
        members_(std::move(members)) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    for (int first = 0; const Hypothesis& member : members_) {
      const int size = member.dynamics->states();
      member.dynamics->Step(x.subspan(first, size), u, next.subspan(first, size), scratch);
      first += size;
    }
  }
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    for (int first = 0; const Hypothesis& member : members_) {
      member.dynamics->StepBatch(x.Skip(first), u, next.Skip(first), scratch);
      first += member.dynamics->states();
    }
  }
  Batching batching() const override { return members_[0].dynamics->batching(); }

 private:
  Members members_;
};

Cost::Uses UsesOf(const Members& members) {
  Cost::Uses uses;
  for (const Hypothesis& member : members) {
    uses.next |= member.cost->uses().next;
    uses.terminal |= member.cost->uses().terminal;
    uses.termination |= member.cost->uses().termination;
  }
  return uses;
}

// The mean of the members' costs, each on its own part of the stacked state.
class Averaged final : public Cost {
 public:
  explicit Averaged(Members members)
      : Cost(members[0].dynamics->states() * static_cast<int>(members.size()),
             members[0].dynamics->controls(), UsesOf(members)),
        members_(std::move(members)) {}

  double Running(const Transition& step, Scratch& scratch) const override {
    return Average([&](const Cost& cost, int first) {
      const ConstVectorRef next = uses().next ? step.next.subspan(first) : step.next;
      return cost.Running({step.x.subspan(first), step.u, next, step.time}, scratch);
    });
  }
  double Terminal(ConstVectorRef x, Scratch& scratch) const override {
    return Average([&](const Cost& c, int first) { return c.Terminal(x.subspan(first), scratch); });
  }
  double Survival(ConstVectorRef x, Scratch& scratch) const override {
    return Average([&](const Cost& c, int first) { return c.Survival(x.subspan(first), scratch); });
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    Average(costs, scratch, [&](const Cost& cost, int first, VectorRef part) {
      const ConstBatch next = uses().next ? step.next.Skip(first) : step.next;
      cost.RunningBatch({step.x.Skip(first), step.u, next, step.time}, part, scratch);
    });
  }
  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    Average(costs, scratch, [&](const Cost& cost, int first, VectorRef part) {
      cost.TerminalBatch(x.Skip(first), part, scratch);
    });
  }
  void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const override {
    Average(probabilities, scratch, [&](const Cost& cost, int first, VectorRef part) {
      cost.SurvivalBatch(x.Skip(first), part, scratch);
    });
  }
  Batching batching() const override { return members_[0].cost->batching(); }

 private:
  // Of of(cost, first), where `first` is the first of the member's states.
  double Average(const auto& of) const {
    double sum = 0;
    for (int first = 0; const Hypothesis& member : members_) {
      sum += of(*member.cost, std::exchange(first, first + member.dynamics->states()));
    }
    return sum / static_cast<double>(members_.size());
  }

  // The same for each sample, where of(cost, first, part) writes the member's values.
  void Average(VectorRef means, Scratch& scratch, const auto& of) const {
    Scratch::Frame frame(scratch);
    const VectorRef part = frame.Take<double>(static_cast<int>(means.size()));
    Fill(means, 0);
    for (int first = 0; const Hypothesis& member : members_) {
      of(*member.cost, std::exchange(first, first + member.dynamics->states()), part);
      for (const auto& [mean, value] : std::views::zip(means, part)) {
        mean += value / static_cast<double>(members_.size());
      }
    }
  }

  Members members_;
};

class Ensemble final : public Controller {
 public:
  Ensemble(const Problem& problem, AgentOptions options, int members,
           const PlannerFactory& make_planner)
      : seed_(options.seed) {
    constexpr int kUsualHorizon = 30;
    if (problem.is_guarded()) throw Error("the ensemble keeps no limits and takes no fallback");
    options.planner.horizon =
        options.Horizon(problem.horizon > 0 ? problem.horizon : kUsualHorizon);
    planner_ = make_planner(problem.controls, options.planner);
    if (options.model.map == "default") options.model.map = "network";
    options.update = Update::kEpisode;
    // Its members must agree on the state, so none looks for a structure of its own.
    options.model = options.model.Settled();
    if (options.model.sensor_noise.empty()) options.model.sensor_noise = {0};
    for (int i = 0; i < members; ++i) {
      options.seed = DeriveSeed(seed_, "member", i) >> 1;  // a seed has 63 bits
      learners_.emplace_back(problem, options);
    }
  }

  void BeginEpisode(const EpisodeStart& start) override {
    const CostPtr cost = learners_[0].world()->problem().cost ? start.cost : nullptr;
    cost_is_stated_ = cost != nullptr;
    Members members;
    for (Learner& learner : learners_) {
      learner.BeginEpisode(cost);
      const WorldModelPtr world = learner.world();
      members.push_back(
          {world->ForPlanning(world->model().MeanDynamics()), world->MakeCost(false, 0)});
    }
    hypothesis_ = {std::make_shared<Stacked>(members), std::make_shared<Averaged>(members)};
    episode_ = start.episode;
    planner_->Reset(DeriveSeed(seed_, "planner", episode_));
  }

  Vector Act(ConstVectorRef observation) override {
    Learner& first = learners_[0];
    first.CheckCost(observation);
    if (!first.held_control().empty()) return first.held_control();
    Vector state;
    for (const Learner& learner : learners_) state.append_range(learner.PlanningState(observation));
    Situation now{first.world(), state, *planner_, seed_, episode_, first.time()};
    const int steps = HeldSteps(now.world->problem().steps, now.world->model().repeat());
    if (now.time < steps) now.end = steps;
    if (!first.warming_up()) now.Plan(hypothesis_);
    Vector control =
        first.warming_up() ? now.RandomControl() : Vector(std::from_range, planner_->controls()[0]);
    first.Limit(control);
    return control;
  }

  void Observe(const Transition& step) override {
    for (Learner& learner : learners_) {
      learner.Observe(cost_is_stated_ ? Transition{step.x, step.u, step.next} : step);
    }
  }

 private:
  std::uint64_t seed_;
  std::unique_ptr<Planner> planner_;
  std::vector<Learner> learners_;
  Hypothesis hypothesis_;
  int episode_ = 0;
  bool cost_is_stated_ = false;
};

}  // namespace

void EnsembleOptions::List(Fields& fields) {
  fields.Add("members", members, 1, 64, "How many networks the ensemble has.");
}

std::unique_ptr<Controller> MakeEnsemble(const Problem& problem, const AgentOptions& options,
                                         const EnsembleOptions& ensemble,
                                         const PlannerFactory& make_planner) {
  return std::make_unique<Ensemble>(problem, options, Validated("agent", ensemble).members,
                                    make_planner);
}

}  // namespace knr
