#include "plots.h"

#include <format>
#include <numeric>

namespace knr {
namespace {

constexpr int kMostColumns = 24;

std::string NameOf(const Space& space, const char* letter, int j) {
  return space.names.empty() ? letter + std::to_string(j) : space.names[j];
}

// Of a[i] with b[i − lag], over the steps of one stretch.
double Correlation(const Transitions& data, ConstMatrixRef a, ConstMatrixRef b, int lag) {
  double count = 0, sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
  for (int i = 0; i < data.size(); ++i) {
    if (data.ahead[i] <= lag) continue;
    const double later = a(i + lag, 0), earlier = b(i, 0);
    ++count, sum_a += later, sum_b += earlier;
    aa += later * later, bb += earlier * earlier, ab += later * earlier;
  }
  return (ab - sum_a * sum_b / count) /
         std::sqrt((aa - sum_a * sum_a / count) * (bb - sum_b * sum_b / count));
}

struct Style {
  std::string prediction, x_label;
  Stroke log;
};

// Two figures for state j: the log beside a prediction with its band, and their difference.
void PlotAgainst(ConstMatrixRef log, const Prediction& prediction, const Space& space, int j,
                 const Style& style, Page& page) {
  const int rows = prediction.mean.rows();
  const std::string name = NameOf(space, "x", j);
  Series logged{"log", Counting(1, rows), {}, 1, style.log}, error = logged;
  Series predicted{style.prediction + ", with its 95% band", logged.x, {}}, band = predicted;
  for (int t = 0; t < rows; ++t) {
    const double width = kBand * prediction.deviation(t, j);
    logged.y.push_back(log(t, j));
    error.y.push_back(space.Difference(j, log(t, j), prediction.mean(t, j)));
    for (const auto& [series, centre] :
         {std::pair{&predicted, log(t, j) - error.y[t]}, {&band, 0.0}}) {
      series->y.push_back(centre);
      series->lower.push_back(centre - width);
      series->upper.push_back(centre + width);
    }
  }
  page.Figure(
      {.title = name, .x_label = style.x_label, .y_label = name, .series = {predicted, logged}});
  page.Figure({.title = name + ", less the " + style.prediction,
               .x_label = style.x_label,
               .y_label = "error",
               .series = {band, error}});
}

}  // namespace

void PlotFreeRun(const Model& model, Recordings recordings, int known, Page& page) {
  constexpr int kMostRows = 5000;
  const Recording& longest = *std::ranges::max_element(
      recordings, {}, [](const Recording& one) { return one.states.rows(); });
  const int rows = std::min(longest.states.rows(), known + kMostRows);
  const Prediction run =
      SimulateRecording(
          model, {Matrix(longest.states.Rows(0, rows)), Matrix(longest.controls.Rows(0, rows))},
          known)
          .run;
  if (run.mean.rows() == 0) return;
  page.Heading("Free run along the longest trajectory");
  page.Paragraph(std::format(
      "The model is given the first {} rows, and after them only the controls.", known));
  const Space& space = model.observations();
  for (int j = 0; j < std::min(space.size(), kMostColumns); ++j) {
    PlotAgainst(longest.states, run, space, j, {"free run", "row", Stroke::kSolid}, page);
  }
}

void PlotPredictions(const Model& model, const Transitions& data, Page& page) {
  constexpr int kMostSteps = 300;
  const auto longest = std::max_element(data.ahead.begin(), data.ahead.end());
  const int first = static_cast<int>(longest - data.ahead.begin()),
            steps = std::min(*longest, kMostSteps);
  const Prediction prediction = model.Predict(data.x.Rows(first, steps), data.u.Rows(first, steps));
  const Space& space = model.observations();
  page.Heading("One-step predictions along the longest stretch");
  for (int j = 0; j < std::min(space.size(), kMostColumns); ++j) {
    PlotAgainst(data.next.Rows(first, steps), prediction, space, j,
                {"prediction", "step", Stroke::kDots}, page);
  }
}

void PlotCorrelations(const Model& model, const Transitions& data, Page& page) {
  constexpr int kLags = 20, kMostSteps = 20'000;
  std::vector<int> first(std::min(data.size(), kMostSteps));
  std::ranges::iota(first, 0);
  const Transitions some = data.Select(first);
  const Matrix residuals = Residuals(model, some, model.posterior().Mean());
  page.Heading("Correlations of the one-step errors");
  page.Paragraph(
      "Inside the grey band a correlation may be chance. One with an earlier control points to a "
      "delay, "
      "and a positive one with earlier errors to a hidden state. Sensor noise gives a negative one "
      "at the first few lags.");
  const double chance = kBand / std::sqrt(some.size());
  for (int j = 0; j < std::min(residuals.cols(), kMostColumns); ++j) {
    Chart chart{NameOf(model.observations(), "x", j), "steps earlier", "correlation"};
    chart.series.push_back(
        {"", {1, kLags}, {0, 0}, kGrey, Stroke::kDotted, {-chance, -chance}, {chance, chance}});
    for (int k = -1; k < std::min(model.controls().size(), kColors - 1); ++k) {
      Series& series = chart.series.emplace_back(
          k < 0 ? "with its own errors" : "with " + NameOf(model.controls(), "u", k),
          Counting(1, kLags), Vector(), k + 1);
      for (int lag = 1; lag <= kLags; ++lag)
        series.y.push_back(Correlation(some, residuals.Cols(j, 1),
                                       k < 0 ? residuals.Cols(j, 1) : some.u.Cols(k, 1), lag));
    }
    page.Figure(chart);
  }
}

}  // namespace knr
