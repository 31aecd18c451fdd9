// `knr imitate`: a policy from a built-in expert, from a run's planner, or from recordings.
#include "commands/logs/logs.h"
#include "commands/task_job.h"
#include "core/linalg.h"
#include "core/require.h"
#include "core/stopwatch.h"
#include "distillation.h"
#include "experiment/result_folder.h"
#include "knr/core/limits.h"
#include "knr/core/statistics.h"
#include "knr/features/maps.h"
#include "model/standardize.h"
#include "trials.h"

namespace knr {
namespace {

class Imitating final : public Job {
 public:
  Imitating(const Registry& registry, const Settings& settings)
      : Job("imitate"), inputs_(InputsOf(settings)) {
    if (inputs_.empty()) {
      task_ = registry.MakeImitationTask(
          name_ = TaskName(settings, "task", "tunable, laikago, logs, or the folder of a run"));
    } else if (IsResultFolder(inputs_)) {
      auto distillation = std::make_unique<Distillation>(registry, inputs_[0]);
      run_config_ = distillation->config();
      task_ = std::move(distillation);
    }
    if (task_) task_->Suggest(options_);
    if (!task_) options_.method = Method::kBc;
    Apply(settings);
    CheckOptions(options_, task_ != nullptr, features_ > 0);
    if (task_) {
      setup_ = task_->Make(options_.seed);
      setup_.problem.RequireRoomFor(std::max(task_->trajectories(), task_->tests()));
      return;
    }
    const Logs logs(inputs_, log_);
    const int shift = log_.control_shift.value_or(0);
    recorded_ = Pair(logs.recordings(), {{log_.Observations(), log_.Controls(), 0}, shift});
    splits_ = logs.splits();
    dropped_ = logs.Dropped(shift);
    Require(recorded_.x.rows() >= 10, "the logs hold {} usable steps; cloning needs 10",
            recorded_.x.rows());
    RequireRadians(recorded_, log_);
  }

  void List(Fields& fields) override {
    fields.Add("seed", options_.seed, "Every random number follows from it.");
    if (inputs_.empty()) fields.Add("task.name", name_, "tunable or laikago.");
    ListInputs(inputs_, fields);
    task_ ? fields.AddSection("task", *task_) : fields.AddSection("log", log_);
    fields.AddSection("imitate", options_);
    fields.Add("imitate.features", features_, 0, kMaxFeatures / 2,
               "With so many Fourier features beside linear ones, the policy is ridge regression; "
               "0 is a network.");
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    JobResult result{.report = Page("knr imitate " + name_), .table = {{"figure", "value"}}};
    options_.poll = [&] { progress.CheckStop(); };
    const LearnedPolicy policy = task_ ? Learn(progress, result) : CloneLogs(progress, result);
    Record record = policy.Save();
    record.Set("run", run_config_);
    record.Save(folder / kPolicyFile, "policy");
    if (task_)
      TestPolicy(*task_, setup_, policy, DeriveSeed(options_.seed, "test"), progress, result);
    result.report.Heading("Figures");
    result.report.Table(result.table);
    result.report.Options(Config());
    return result;
  }

 private:
  void ChooseFeatures(const Space& space, ConstMatrixRef x) {
    if (features_ == 0) return;
    const std::vector<InputColumn> columns = StandardColumns(space, x);
    const int n = static_cast<int>(columns.size());
    const FeaturePtr smooth =
        FourierFeatures(Kernel::kGaussian, Vector(n, 1.5 * std::sqrt(n)), features_, options_.seed);
    options_.features =
        OnColumns(Concatenate({IdentityFeatures(n), smooth}), space.size(), columns);
  }

  LearnedPolicy Learn(const Progress& progress, JobResult& result) {
    const Stopwatch stopwatch;
    const ImitationProblem& problem = setup_.problem;
    const Matrix starts(DrawStarts(setup_, options_.seed, "start", task_->trajectories())
                            .Cols(0, problem.dynamics->states()));
    if (features_ > 0) {  // scaled to where the expert goes from the first starts
      Matrix seen;
      for (const Demonstration& one :
           Demonstrate(problem, starts.Rows(0, std::min(4, starts.rows())), nullptr, 0)) {
        for (int t = 0; t < one.states.rows(); ++t)
          seen.AppendRow(one.states[t].first(problem.observations.size()));
      }
      ChooseFeatures(problem.observations, seen);
    }
    Series errors{"", {}, {}};
    options_.on_round = [&](int trajectories, double error) {
      errors.x.push_back(trajectories);
      errors.y.push_back(error);
      progress.advance(trajectories, starts.rows(), "trajectories");
    };
    progress.advance(0, starts.rows(), "");
    LearnedPolicy policy = Imitate(problem, starts, options_);
    result.Show("expert_trajectories", starts.rows());
    result.Show("training_seconds", stopwatch.Seconds());
    if (errors.x.size() > 1) {
      result.report.Figure({.title = "Error of each round's fit on the next round",
                            .x_label = "trajectories so far",
                            .y_label = "mean distance from the expert's control",
                            .log_y = true,
                            .series = {errors}});
    }
    return policy;
  }

  LearnedPolicy CloneLogs(const Progress& progress, JobResult& result) {
    const Matrix &x = recorded_.x, &u = recorded_.u;
    if (dropped_ > 0)
      progress.warn(std::format("dropped {} steps that touch an empty or NaN cell", dropped_));
    // The policy never goes beyond the controls that it was shown.
    Space controls = log_.Controls();
    for (int j = 0; j < u.cols(); ++j) {
      const Vector column = Matrix(u.Cols(j, 1)).values();
      controls.lower[j] = Quantile(column, 0);
      controls.upper[j] = Quantile(column, 1);
    }
    ChooseFeatures(log_.Observations(), x);
    const int held = x.rows() / 10, rest = x.rows() - held;
    const Matrix given = Clone(log_.Observations(), controls, x.Rows(0, rest), u.Rows(0, rest),
                               options_)(x.Rows(rest, held));
    Vector errors(held);
    for (int i = 0; i < held; ++i) errors[i] = std::sqrt(SquaredDistance(given[i], u[rest + i]));
    result.Show("final_gap", std::nan(""));
    result.Show("imitation_loss", Mean(errors));
    result.Show("expert_trajectories", std::ssize(inputs_) + splits_);
    result.report.Paragraph(
        "The loss is that of a first fit on the last tenth of the steps, which it had not seen. "
        "The saved policy has seen them all. With no system to run it on, there is no gap.");
    for (int j = 0; j < std::min(u.cols(), 12); ++j) {
      const auto series = [&](const char* name, ConstMatrixRef values, int color) {
        return Series{name, Counting(0, held), Matrix(values.Cols(j, 1)).values(), color};
      };
      result.report.Figure(
          {.title = controls.names[j],
           .x_label = "held-out step",
           .y_label = "control",
           .series = {series("recorded", u.Rows(rest, held), 1), series("policy", given, 0)}});
    }
    return Clone(log_.Observations(), controls, x, u, options_);
  }

  std::vector<std::string> inputs_;
  std::string name_;
  std::unique_ptr<ImitationTask> task_;  // null for logs
  ImitationTask::Setup setup_;
  Settings run_config_;  // of the run that is distilled
  LogOptions log_;
  std::int64_t dropped_ = 0, splits_ = 0;
  Transitions recorded_;
  ImitateOptions options_;
  int features_ = 0;
};

}  // namespace

std::unique_ptr<Job> MakeImitateJob(const Registry& registry, const Settings& settings) {
  return std::make_unique<Imitating>(registry, settings);
}

}  // namespace knr
