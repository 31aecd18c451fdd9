// `knr fit` and `knr score`: a model from logs, and its errors on other logs.
#include "commands/commands.h"
#include "core/require.h"
#include "experiment/config.h"
#include "plots.h"
#include "rates.h"

namespace knr {
namespace {

constexpr int kKnownRows = 50;

// A job on the logs inputs.1, inputs.2, ...
class LogJob : public Job {
 protected:
  LogJob(std::string command, const Settings& settings)
      : Job(std::move(command)), files_(InputsOf(settings)) {}

  void List(Fields& fields) override {
    ListInputs(files_, fields);
    fields.AddSection("log", log_options_);
  }

  void Read(int shift) {
    logs_.emplace(files_, log_options_);
    const Transitions data =
        Pair(recordings(), {{log_options_.Observations(), log_options_.Controls(), 0}, shift});
    RequireSteps(data, shift);
    RequireRadians(data, log_options_);
    if (log_options_.time.empty() && logs_->splits() == 0)
      jump_ = FirstJump(data, log_options_.Observations());
  }

  void RequireSteps(const Transitions& data, int shift) const {
    Require(data.size() > 0, "the logs hold no usable transition ({} touch an empty cell)",
            logs_->Dropped(shift));
  }

  // Starts the result with what the logs held for a model.
  JobResult Begin(const std::string& title, const Model& model, const Progress& progress) const {
    const int shift = model.findings().control_shift;
    const int transitions = Pair(recordings(), {model.history(), shift}).size();
    const std::int64_t dropped = logs_->Dropped(shift);
    JobResult result{.report = Page(title), .table = {}};
    result.summary.Set("transitions", transitions);
    result.summary.Set("dropped", dropped);
    result.summary.Set("splits", logs_->splits());
    result.summary.Set("history", model.history().steps());
    result.summary.Set("control_shift", shift);
    result.summary.Set("stride", model.repeat());
    result.report.Paragraph(std::format("{} transitions from {} log{}.", transitions, files_.size(),
                                        files_.size() == 1 ? "" : "s"));
    if (dropped > 0) {
      Warn(std::format("dropped {} transitions that touch an empty row, or an empty or NaN cell",
                       dropped),
           result, progress);
    }
    if (logs_->splits() > 0) {
      Warn(std::format("split the logs at {} gaps, restarts or new groups, and left out the step "
                       "across each",
                       logs_->splits()),
           result, progress);
    }
    for (const std::string& name : logs_->filled())
      Warn(
          std::format(
              "\"{}\" was logged more slowly than the rows, so those between were filled in", name),
          result, progress);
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
  const std::vector<Recording>& recordings() const { return logs_->recordings(); }

  void Plot(const Model& model, const Transitions& data, int known, Page& page) {
    PlotFreeRun(model, recordings(), known, page);
    PlotPredictions(model, data, page);
    PlotCorrelations(model, data, page);
    page.Options(Config());
  }

 private:
  std::vector<std::string> files_;
  LogOptions log_options_;
  std::optional<Logs> logs_;
  int jump_ = -1;
};

class Fitting final : public LogJob {
 public:
  explicit Fitting(const Settings& settings) : LogJob("fit", settings) { Apply(settings); }

  void Load(const Registry& registry) {
    const Problem problem{log_options().Observations(), log_options().Controls(), nullptr};
    resolved_ = options_;
    prior_ = registry.Resolve(problem, resolved_, seed_);
    // It checks the options, before any long work.
    const Model unfitted(problem.observations, problem.controls, prior_, resolved_, seed_);
    resolved_.SensorNoise(problem.observations.size());
    Read(log_options().control_shift.value_or(0));
  }

  void List(Fields& fields) override {
    LogJob::List(fields);
    fields.Add("seed", seed_, "Of the random features.");
    fields.AddSection("model", options_);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    resolved_.poll = [&] { progress.CheckStop(); };
    progress.advance(0, 1, "fitting");
    const Model model =
        Identify(recordings(), log_options().Observations(), log_options().Controls(), prior_,
                 {resolved_, log_options().control_shift, seed_});
    progress.advance(1, 1, "fitted");
    JobResult result = Begin("knr fit", model, progress);
    result.summary.Set("outliers", model.outliers());
    if (model.outliers() > 0) {
      Warn(std::format("left out {} wild values, which the steps around them do not agree with",
                       model.outliers()),
           result, progress);
    }

    LogOptions columns = log_options();
    columns.control_shift = model.findings().control_shift;
    Record record = model.Save();
    record.Set("log", FieldsOf("", columns).Get());
    record.Set("time_step", logs().time_step());
    record.Save(folder / "model.knr", "model");

    result.summary.Set("log_evidence", model.posterior().LogEvidence());
    AddChoices(model.Choices(), result.summary);
    result.note =
        std::format("History {}, control shift {}, stride {}. {}", model.history().steps(),
                    *columns.control_shift, model.repeat(), model.findings().reason);
    result.report.Paragraph(result.note + " " + model.findings().features_reason);
    result.table = {{"column", "error of one step", "process noise", "sensor noise"}};
    const NoiseLevels levels = model.noise();
    for (int j = 0; j < model.observations().size(); ++j) {
      const std::string& name = model.observations().names[j];
      const double noise = model.posterior().noise()[j];
      result.summary.Set({"noise", name}, noise);
      result.summary.Set({"process_noise", name}, levels.process[j]);
      result.summary.Set({"sensor_noise", name}, levels.sensor[j]);
      result.table.push_back(
          {name, Rounded(noise), Rounded(levels.process[j]), Rounded(levels.sensor[j])});
    }
    result.report.Table(result.table);
    result.report.Paragraph(
        "The model has seen these steps. For its errors on others, run knr score.");
    Plot(model, Pair(recordings(), Pairing::Of(model)), kKnownRows, result.report);
    return result;
  }

 private:
  std::uint64_t seed_ = 0;
  ModelOptions options_ = ModelOptions::ForLogs(), resolved_;
  Prior prior_;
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
    Findings findings = model_->findings();
    findings.control_shift = log_options().control_shift.value_or(findings.control_shift);
    model_->SetFindings(findings);
    Read(findings.control_shift);
    data_ = Pair(recordings(), Pairing::Of(*model_));
    RequireSteps(data_, findings.control_shift);
    const double time_step = record.Has("time_step") ? record.GetNumber("time_step") : 0;
    Require(
        SameRate(time_step, logs().time_step()),
        "these logs have the time step {:.3g}, but the model was fitted at {:.3g}, and holds for "
        "that rate alone",
        logs().time_step(), time_step);
  }

  void List(Fields& fields) override {
    LogJob::List(fields);
    fields.Add("known", known_, 1, kMaxSteps,
               "A free run is given so many first rows of each trajectory.");
    fields.Add("model.file", model_file_, "The saved model.");
    fields.Add("model.map", options_.map,
               "The registered feature map that the model asks for, if any.");
  }

  JobResult Run(const std::filesystem::path&, const Progress& progress) override {
    JobResult result = Begin("knr score", *model_, progress);
    const Scores scores = Score(*model_, data_, progress);
    const SimulationScores free = ScoreFreeRuns(*model_, recordings(), known_, progress);
    if (std::isnan(free.rmse[0])) {
      Warn(std::format("no trajectory is longer than the {} known rows, so there is no free run; "
                       "pass a smaller --known",
                       known_),
           result, progress);
    }
    const std::vector<std::string> names = SplitNames(log_options().state);
    result.table = {{"column", "RMSE, one step", "in the 95% band", "RMSE, ten steps",
                     "RMSE, free run", "in its 95% band"}};
    for (size_t j = 0; j < names.size(); ++j) {
      result.table.push_back({names[j]});
      for (const auto& [key, value] : {std::pair{"rmse", scores.rmse[j]},
                                       {"coverage95", scores.coverage[j]},
                                       {"rollout_rmse", scores.rollout_rmse[j]},
                                       {"simulation_rmse", free.rmse[j]},
                                       {"simulation_coverage95", free.coverage[j]}}) {
        result.summary.Set({key, names[j]}, value);
        result.table.back().push_back(Rounded(value));
      }
    }
    result.report.Table(result.table);
    Plot(*model_, data_, known_, result.report);
    return result;
  }

 private:
  std::string model_file_;
  int known_ = kKnownRows;
  Transitions data_;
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
