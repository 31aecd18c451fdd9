// `knr adapt`: runs of an adaptive controller, each beside its comparator.
#include <numeric>

#include "commands.h"
#include "core/linalg.h"
#include "core/require.h"
#include "experiment/episode_files.h"
#include "io/csv_writer.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"
#include "knr/envs/plant.h"
#include "knr/io/files.h"
#include "task_job.h"

namespace knr {
namespace {

// One run, summed over each row of regret.csv.
struct Trial {
  enum Column { kCost, kComparator, kPrediction, kColumns };
  Matrix sums;
  double average_cost = 0, final_cost = 0;  // over all steps, and the last quarter; NaN if diverged
  Matrix path = {};
};

class Adapting final : public Job {
 public:
  Adapting(const Registry& registry, const Settings& settings)
      : Job("adapt"),
        name_(TaskName(settings, "system", "cartpole, limit-cycle or pendulum")),
        family_(registry.MakePlants(name_)),
        about_(family_->Describe()),
        options_{.law = about_.law, .radius = about_.radius} {
    Apply(settings);
    if (options_.law == about_.law && !settings.contains("adapt.step")) options_.step = about_.step;
  }

  void List(Fields& fields) override {
    fields.Add("seed", seed_, "Every random number follows from it.");
    fields.Add("runs", about_.runs, 1, kMaxEpisodes, "How many runs, each with its own draw.");
    fields.Add("steps", about_.steps, 1, kMaxSteps, "The length of a run.");
    fields.Add("task.name", name_, "cartpole, limit-cycle or pendulum.");
    fields.AddSection("task", *family_);
    fields.AddSection("adapt", options_);
  }

  JobResult Run(const std::filesystem::path& folder, const Progress& progress) override {
    family_->Prepare(options_.law, seed_);
    Matrix sums(rows(), Trial::kColumns);
    Vector costs, final_costs;
    // A few at a time, so that memory is bounded and the sums have one order.
    std::vector<Trial> trials(std::min(about_.runs, 8 * ThreadCount()));
    for (int first = 0; first < about_.runs; first += static_cast<int>(trials.size())) {
      trials.resize(std::min<size_t>(trials.size(), about_.runs - first));
      progress.advance(first, about_.runs, "");
      ParallelFor(static_cast<int>(trials.size()),
                  [&](int i, int) { trials[i] = Play(first + i, options_, progress); });
      for (const Trial& trial : trials) {
        costs.push_back(trial.average_cost);
        final_costs.push_back(trial.final_cost);
        for (size_t i = 0; i < sums.values().size(); ++i)
          sums.mutable_values()[i] += trial.sums.values()[i];
      }
    }
    progress.advance(about_.runs, about_.runs, "");

    RegretCurve curve;
    Vector steps(rows()), prediction(rows());
    CsvWriter csv;
    csv.Text("step").Text("control_regret").Text("prediction_regret").EndRow();
    for (int i = 0; i < rows(); ++i) {
      AppendRegret({.total_reward = -sums(i, Trial::kCost) / about_.runs,
                    .oracle_reward = -sums(i, Trial::kComparator) / about_.runs},
                   curve);
      steps[i] = std::min((i + 1) * stride(), about_.steps);
      prediction[i] = sums(i, Trial::kPrediction) / about_.runs + (i > 0 ? prediction[i - 1] : 0);
      csv.Cell(static_cast<std::int64_t>(steps[i]))
          .Number(curve.back().cumulative_regret)
          .Number(prediction[i])
          .EndRow();
    }
    WriteFile(folder / "regret.csv", csv.text());

    JobResult result = Summarize(costs, final_costs, curve.back().cumulative_regret, prediction);
    Plot(steps, Column(curve, &EpisodeResult::cumulative_regret), prediction, costs, progress,
         result.report);
    return result;
  }

 private:
  static constexpr int kMostRows = 100'000, kPathSteps = 2000;
  int stride() const { return (about_.steps + kMostRows - 1) / kMostRows; }
  int rows() const { return (about_.steps + stride() - 1) / stride(); }

  Trial Play(int run, const AdaptiveOptions& options, const Progress& progress) const {
    constexpr double kDiverged = 1000;
    const std::uint64_t seed = DeriveSeed(seed_, "run", run);
    const std::unique_ptr<Plant> plant = family_->Make(seed), comparator = family_->Make(seed);
    AdaptiveController controller(plant->Problem(), options);
    Trial trial{Matrix(rows(), Trial::kColumns)};
    const int every = stride(), last_quarter = (about_.steps + 3) / 4;
    for (int t = 0; t < about_.steps; ++t) {
      if (t % 1024 == 0) progress.CheckStop();
      if (!(Dot(plant->state(), plant->state()) < Square(kDiverged))) {
        trial.average_cost = trial.final_cost = std::nan("");
        break;
      }
      if (t < kPathSteps && run == 0) trial.path.AppendRow(plant->state());
      const Plant::Losses losses = plant->Step(&controller);
      const VectorRef sums = trial.sums[t / every];
      sums[Trial::kCost] += losses.cost;
      if (losses.prediction < 1e30) sums[Trial::kPrediction] += losses.prediction;
      if (Dot(comparator->state(), comparator->state()) < Square(kDiverged)) {
        sums[Trial::kComparator] += comparator->Step(nullptr).cost;
      }
      trial.average_cost += losses.cost / about_.steps;
      if (t >= about_.steps - last_quarter) trial.final_cost += losses.cost / last_quarter;
    }
    return trial;
  }

  JobResult Summarize(const Vector& costs, Vector final_costs, double control_regret,
                      const Vector& prediction) {
    for (double& cost : final_costs) cost = std::sqrt(cost);
    const std::int64_t diverged =
        std::count_if(costs.begin(), costs.end(), [](double v) { return std::isnan(v); });
    JobResult result{.report = Page("knr adapt " + name_), .table = {{"figure", "value"}}};
    result.summary.Set("average_costs", costs);
    result.summary.Set("final_rms", final_costs);
    result.Show("median_cost", Median(costs));
    result.Show("median_final_rms", Median(final_costs));
    result.Show("diverged", diverged);
    result.Show("control_regret", control_regret);
    result.Show("prediction_regret", prediction.back());
    result.Show("prediction_slope", LogLogSlope(prediction, rows() / 100));
    result.report.Paragraph(std::format(
        "The {} law, in {} runs of {} steps. {}{}", ToString(Config().at("adapt.law")), about_.runs,
        about_.steps, about_.comparator,
        diverged > 0 ? " A run that diverged counts up to there, so the regrets are too low."
                     : ""));
    result.report.Table(result.table);
    return result;
  }

  void Plot(const Vector& steps, const Vector& control, const Vector& prediction, Vector costs,
            const Progress& progress, Page& page) {
    page.Figure({.title = "Cumulative regret, where it is positive",
                 .x_label = "step",
                 .y_label = "mean over runs",
                 .log_x = true,
                 .log_y = true,
                 .series = {{"control", steps, control}, {"prediction", steps, prediction, 1}}});
    std::erase_if(costs, [](double cost) { return std::isnan(cost); });
    std::sort(costs.begin(), costs.end());
    Vector shares = Counting(1, costs.size());
    for (double& share : shares) share /= about_.runs;
    page.Figure({.title = "Distribution of the average cost",
                 .x_label = "average cost",
                 .y_label = "share of runs at or below it",
                 .log_x = true,
                 .series = {{"", costs, shares}}});
    page.Heading("The start of the first run");
    const Matrix with = Play(0, options_, progress).path;
    const Matrix without = Play(0, {.law = Law::kNone}, progress).path;
    for (int j = 0; j < with.cols(); ++j) {
      const auto series = [j](const char* name, const Matrix& path, int color) {
        return Series{name, Counting(0, path.rows()), Matrix(path.Cols(j, 1)).values(), color};
      };
      page.Figure({.title = about_.states[j],
                   .x_label = "step",
                   .y_label = about_.states[j],
                   .series = {series("without adaptation", without, 1), series("with", with, 0)}});
    }
    page.Options(Config());
  }

  std::string name_;
  std::unique_ptr<PlantFamily> family_;
  PlantFamily::Description about_;
  AdaptiveOptions options_;
  std::uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Job> MakeAdaptJob(const Registry& registry, const Settings& settings) {
  return std::make_unique<Adapting>(registry, settings);
}

}  // namespace knr
