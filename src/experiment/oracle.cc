#include "knr/experiment/oracle.h"

#include "agent/horizon.h"
#include "core/require.h"
#include "knr/core/repeated.h"

namespace knr {
namespace {

// A task may ask for each control to be held for some steps, whoever controls it.
int RepeatOf(const Task& task) {
  ModelOptions options;
  const Fields fields = FieldsOf("model", options);
  fields.Set(KnownTo(fields, task.options));
  return options.Settled().repeat;
}

// Applies random controls, and notes how the observations move.
class Shaker final : public Controller {
 public:
  explicit Shaker(const Problem& problem)
      : controls_(problem.controls), seen_(problem.observations) {}

  Vector Act(ConstVectorRef) override { return controls_.Sample(random_); }
  void Observe(const Transition& step) override {
    seen_.Add(step.x, step.next, Vector(step.x.size()));
  }
  double Timescale() const { return seen_.Timescale(); }

 private:
  Space controls_;
  EnvelopeTracker seen_;
  Random random_{0};
};

}  // namespace

Oracle::Oracle(Task task, PlannerOptions options, PlannerFactory make_planner)
    : task_(std::move(task)), options_(std::move(options)), make_planner_(std::move(make_planner)) {
  Require(task_.dynamics != nullptr, "an oracle needs the true dynamics");
  task_.open_loop = false;  // an agent plans again at each step, so its oracle does too
  if (options_.horizon == 0) options_.horizon = HorizonOf(task_);
}

int Oracle::HorizonOf(const Task& task) { return HeldSteps(task.problem.horizon, RepeatOf(task)); }

Episode Oracle::Run(const EpisodeOptions& options) {
  if (!planner_) {
    environment_ = MakeEnvironment(task_);
    if (task_.environment) Practise(options.on_step);
    if (options_.horizon == 0)
      options_.horizon = HeldSteps(HorizonFor(Timescale()), RepeatOf(task_));
    planner_ = make_planner_(task_.problem.controls, options_);
    if (!planner_) Fail("the planner's factory returned null");
  }
  MpcController mpc(task_, *planner_, nullptr, {RepeatOf(task_)});
  mpc.SeeStateOf(*environment_);
  return RunEpisode(*environment_, mpc, options);
}

void Oracle::Practise(const std::function<void()>& on_step) {
  constexpr int kMostEpisodes = 10, kEnoughSteps = 800;
  const Problem& given = task_.problem;
  Agent agent(
      {.observations = given.observations,
       .controls = given.controls,
       .cost = given.cost,
       .steps = given.steps,
       .horizon = given.horizon,
       .prior = {.nominal = task_.dynamics}},
      {.model = {.map = "linear", .history = 0, .repeat = 1, .delay = 0, .sensor_noise = {0}}});
  for (int episode = 1, steps = 0; episode <= kMostEpisodes && steps < kEnoughSteps; ++episode) {
    // No run has this seed, so the oracle practises on other starts than it is measured on.
    steps += RunEpisode(*environment_, agent, {~std::uint64_t{0}, episode, kEnoughSteps, on_step})
                 .steps();
  }
  agent.BeginEpisode();
  task_.problem.cost = agent.MeanCost();
  if (options_.horizon == 0) options_.horizon = agent.options().planner.horizon;
}

double Oracle::Timescale() {
  constexpr int kEpisodes = 4, kSteps = 200;
  Shaker shaker(task_.problem);
  for (int episode = 1; episode <= kEpisodes; ++episode) {
    RunEpisode(*environment_, shaker, {0, episode, kSteps});
  }
  return shaker.Timescale();
}

}  // namespace knr
