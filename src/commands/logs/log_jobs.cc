// `knr fit` and `knr score`: a model from logs, and its errors on other logs.
#include "commands/commands.h"
#include "core/require.h"
#include "experiment/config.h"
#include "rates.h"
#include "scores.h"

namespace knr {
namespace {

// A job on the logs inputs.1, inputs.2, ...
class LogJob : public Job {
 protected:
  LogJob(std::string command, const Settings& settings)
      : Job(std::move(command)), files_(InputsOf(settings)) {}

  void List(Fields& fields) override {
    ListInputs(files_, fields);
    fields.AddSection("log", log_options_);
  }

  void Read(const History& history) {
    logs_.emplace(files_, log_options_);
    data_ = logs_->Pair(log_options_.control_shift, history);
    Require(data_.x.rows() > 0, "the logs hold no usable transition ({} touch an empty cell)",
            data_.dropped);
    RequireRadians(data_, log_options_);
    if (log_options_.time.empty() && data_.splits == 0)
      jump_ = FirstJump(data_, log_options_.Observations());
  }

  // Starts the result with what the logs held.
  JobResult Begin(const std::string& title, const Progress& progress) const {
    JobResult result{.report = Page(title), .table = {}};
    result.summary.Set("transitions", data_.x.rows());
    result.summary.Set("dropped", data_.dropped);
    result.summary.Set("splits", data_.splits);
    result.report.Paragraph(std::format("{} transitions from {} log{}.", data_.x.rows(),
                                        files_.size(), files_.size() == 1 ? "" : "s"));
    if (data_.dropped > 0) {
      Warn(std::format("dropped {} transitions that touch an empty row, or an empty or NaN cell",
                       data_.dropped),
           result, progress);
    }
    if (data_.splits > 0) {
      Warn(std::format("split the logs at {} gaps, restarts or new groups, and left out the step "
                       "across each",
                       data_.splits),
           result, progress);
    }
    if (jump_ >= 0) {
      Warn(std::format("the state jumps at transition {}; if a new trajectory begins there, pass "
                       "--time or --group, and if an angle wraps, --angles",
                       jump_ + 1),
           result, progress);
    }
    return result;
  }

  static void Warn(const std::string& text, JobResult& result, const Progress& progress) {
    progress.warn(text);
    result.report.Paragraph("Note: " + text + ".");
  }

  LogOptions& log_options() { return log_options_; }
  const Logs& logs() const { return *logs_; }
  const Transitions& data() const { return data_; }

 private:
  std::vector<std::string> files_;
  LogOptions log_options_;
  std::optional<Logs> logs_;
  Transitions data_;
  int jump_ = -1;
};

class Fitting final : public LogJob {
 public:
  explicit Fitting(const Settings& settings) : LogJob("fit", settings) { Apply(settings); }

  void Load(const Registry& registry) {
    const Problem problem{log_options().Observations(), log_options().Controls(), nullptr};
    Require(options_.repeat == 1, "model.repeat is for agents; a log's rows are its steps");
    ModelOptions options = options_;
    const Prior prior = registry.Resolve(problem, options, seed_);
    options.poll = [this] { progress_->CheckStop(); };
    model_.emplace(problem.observations, problem.controls, prior, options, seed_);
    Read(model_->history());
  }

  void List(Fields& fields) override {
    LogJob::List(fields);
    fields.Add("seed", seed_, "Of the random features.");
    fields.AddSection("model", options_);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    progress_ = &progress;
    JobResult result = Begin("knr fit", progress);
    progress.advance(0, 2, "trying other control shifts");
    const int shift = log_options().control_shift,
              best = BestShift(logs(), shift, *model_, progress);
    if (best != shift) {
      result.summary.Set("better_control_shift", best);
      Warn(std::format(
               "--control-shift {} explains the data far better than {}, unless the controls "
               "there were only reacting to the next state",
               best, shift),
           result, progress);
    }
    progress.advance(1, 2, "fitting");
    model_->Fit(data().x, data().u, data().next);
    progress.advance(2, 2, "fitted");

    result.summary.Set("outliers", model_->outliers());
    if (model_->outliers() > 0) {
      Warn(std::format("left out {} wild values, which the steps around them do not agree with",
                       model_->outliers()),
           result, progress);
    }

    Record record = model_->Save();
    record.Set("log", FieldsOf("", log_options()).Get());
    record.Set("time_step", logs().time_step());
    record.Save(folder / "model.knr", "model");

    result.summary.Set("log_evidence", model_->posterior().LogEvidence());
    result.table = {{"column", "noise"}};
    for (int j = 0; j < data().x.cols(); ++j) {
      const std::string& name = model_->observations().names[j];
      result.summary.Set({"noise", name}, model_->posterior().noise()[j]);
      result.table.push_back({name, Rounded(model_->posterior().noise()[j])});
    }
    result.report.Table(result.table);
    result.report.Paragraph(
        "The model has seen these steps. For its errors on others, run knr score.");
    PlotPredictions(*model_, data(), result.report);
    result.report.Options(Config());
    return result;
  }

 private:
  std::uint64_t seed_ = 0;
  ModelOptions options_ = ModelOptions::ForLogs();
  std::optional<Model> model_;
  const Progress* progress_ = nullptr;
};

class Scoring final : public LogJob {
 public:
  explicit Scoring(const Settings& settings) : LogJob("score", settings) { Apply(settings); }

  void Load(const Registry& registry, const Settings& settings) {
    Require(!model_file_.empty(), "no model is given");
    const Record record = Record::Load(model_file_, "model");
    // The columns are those that the model was fitted on, unless others are given.
    FieldsOf("", log_options()).Set(record.GetSettings("log"));
    Apply(settings);
    const Problem problem{record.GetSpace("observations"), record.GetSpace("controls"), nullptr};
    model_.emplace(Model::Load(record, registry.Resolve(problem, options_, 0)));
    RequireModelFits(*model_, {log_options().Observations(), log_options().Controls(), nullptr});
    Require(model_->repeat() == 1,
            "this model predicts across {} steps, and a log's rows are single ones",
            model_->repeat());
    Read(model_->history());
    const double time_step = record.Has("time_step") ? record.GetNumber("time_step") : 0;
    Require(
        SameRate(time_step, logs().time_step()),
        "these logs have the time step {:.3g}, but the model was fitted at {:.3g}, and holds for "
        "that rate alone",
        logs().time_step(), time_step);
  }

  void List(Fields& fields) override {
    LogJob::List(fields);
    fields.Add("model.file", model_file_, "The saved model.");
    fields.Add("model.map", options_.map,
               "The registered feature map that the model asks for, if any.");
  }

  JobResult Run(const std::filesystem::path&, const Progress& progress) override {
    JobResult result = Begin("knr score", progress);
    const Scores scores = Score(*model_, data(), progress);
    const std::vector<std::string> names = SplitNames(log_options().state);
    result.table = {{"column", "RMSE, one step", "RMSE, ten steps", "in the 95% band"}};
    for (size_t j = 0; j < names.size(); ++j) {
      result.summary.Set({"rmse", names[j]}, scores.rmse[j]);
      result.summary.Set({"rollout_rmse", names[j]}, scores.rollout_rmse[j]);
      result.summary.Set({"coverage95", names[j]}, scores.coverage[j]);
      result.table.push_back({names[j], Rounded(scores.rmse[j]), Rounded(scores.rollout_rmse[j]),
                              Rounded(scores.coverage[j])});
    }
    result.report.Table(result.table);
    PlotPredictions(*model_, data(), result.report);
    result.report.Options(Config());
    return result;
  }

 private:
  std::string model_file_;
  ModelOptions options_;
  std::optional<Model> model_;
};

}  // namespace

std::unique_ptr<Job> MakeFitJob(const Registry& registry, const Settings& settings) {
  auto job = std::make_unique<Fitting>(settings);
  job->Load(registry);
  return job;
}

std::unique_ptr<Job> MakeScoreJob(const Registry& registry, const Settings& settings) {
  auto job = std::make_unique<Scoring>(settings);
  job->Load(registry, settings);
  return job;
}

std::unique_ptr<Job> MakeEmptyLogJob(const std::string& command) {
  if (command == "fit") return std::make_unique<Fitting>(Settings());
  return std::make_unique<Scoring>(Settings());
}

}  // namespace knr
