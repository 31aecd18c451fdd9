#include "structure_watch.h"

#include <ranges>

#include "core/require.h"
#include "identification/denoise.h"
#include "identification/predictor.h"
#include "model/filter.h"
#include "model/glitches.h"

namespace knr {
namespace {

constexpr int kFirstReview = 50, kLastStepForHistory = 500, kMostSteps = 4000;
// Reviews are spaced by these factors, so that their time stays in proportion to the steps. They
// come more often once something was found, since each then improves the model.
constexpr double kGrowthIfPlain = 2, kGrowth = 1.5;

}  // namespace

StructureWatch::StructureWatch(const Problem& problem, const ModelOptions& options)
    : options_(options),
      freedom_{.history = options.history == ModelOptions::kFind,
               .shift = options.delay == ModelOptions::kFind,
               .stride = options.repeat == ModelOptions::kFind,
               .is_log = false},
      states_(problem.observations.size()),
      controls_(problem.controls.size()),
      is_guarded_(problem.is_guarded()),
      chooses_map_(options.map == "default" && !problem.prior.features &&
                   options.lengthscales.empty()),
      next_review_(kFirstReview) {
  options_.sensor_noise = options.SensorNoise(states_);
  // Given features, and pinned lengthscales, are for given inputs.
  if ((problem.prior.features && options.map == "default") || !options.lengthscales.empty())
    freedom_ = {false, false, false, false};
  const Vector& noise = options_.sensor_noise;
  const bool is_noisy = !noise.empty() && std::ranges::max(noise) > 0;
  const bool is_fixed = problem.prior.noise > 0 && options.map == "default";
  Require(!(is_noisy && is_fixed),
          "model.sensor_noise needs a model that is fitted, but the prior fixes it");
  open_ = !is_fixed && (freedom_.history || freedom_.shift || noise.empty() || is_noisy);
}

void StructureWatch::Add(const Transition& step, bool starts) {
  if (!open_) return;
  const auto last_row = [](Matrix& m) { return m[m.rows() - 1]; };
  if (starts || recordings_.empty() ||
      !std::ranges::equal(last_row(recordings_.back().states), step.x)) {
    recordings_.emplace_back(Matrix(AsRow(step.x)), Matrix(AsRow(step.u)));
    outcomes_.emplace_back();
  }
  // The control of the last row stands in until the next step gives the real one.
  auto& [states, controls] = recordings_.back();
  Copy(step.u, last_row(controls));
  states.AppendRow(step.next);
  controls.AppendRow(step.u);
  outcomes_.back().rewards.push_back(step.reward);
  outcomes_.back().terminated = step.terminated;
  if (++steps_ > kMostSteps) Close();
}

void StructureWatch::Restart() {
  recordings_ = {}, outcomes_ = {};
  steps_ = 0, next_review_ = kFirstReview;
}

void StructureWatch::Close() { open_ = false, recordings_ = {}, outcomes_ = {}; }

std::vector<Recording> StructureWatch::WithoutFarValues() const {
  Matrix all;
  for (const Recording& recording : recordings_) {
    for (int t = 0; t < recording.states.rows(); ++t) all.AppendRow(recording.states[t]);
  }
  std::vector<Recording> clean = recordings_;
  for (int j = 0; j < states_; ++j) {
    const UsualRange range = UsualRange::Of(all.Cols(j, 1));
    for (Recording& recording : clean) {
      for (int t = 0; t < recording.states.rows(); ++t) {
        if (range.IsFar(recording.states(t, j))) recording.states(t, j) = std::nan("");
      }
    }
  }
  return clean;
}

std::optional<StructureWatch::Revision> StructureWatch::Review(const Model& model,
                                                               Findings& findings) {
  std::vector<Recording> recordings = WithoutFarValues();
  const int stride = model.repeat();
  // The search sees a delay as a shift of the control, which needs no memory.
  const Structure present{model.history().steps(), -model.history().delay() * stride, stride};
  // A hidden state shows from the first steps. Errors that begin later come from new places, such
  // as contacts, and call for better features.
  Freedom freedom = freedom_;
  freedom.history &= steps_ <= kLastStepForHistory;
  const bool was_linear = chooses_map_ && model.findings().features == "linear";
  auto [found, linear] =
      is_guarded_
          ? FindPredictor(recordings, model, {present, was_linear}, freedom_, chooses_map_)
          : Predictor{FindStructure(recordings, model, present, freedom, options_.poll), false};
  // A system that is held still shows little but its sensor noise, which then looks like any other.
  const bool filters = model.noise().has_sensor_noise();
  found.noisy |= filters;
  if (!options_.sensor_noise.empty()) found.noisy = std::ranges::max(options_.sensor_noise) > 0;

  Revision revision{options_, {.reason = found.reason}, {}};
  if (linear) {
    revision.options.map = revision.findings.features = "linear";
    revision.findings.features_reason =
        "No others predicted clearly better on rows that they left out.";
  }
  revision.options.history = found.history;
  revision.options.repeat = found.stride;
  revision.options.delay =
      freedom_.shift ? (found.stride - 1 - found.shift) / found.stride : model.history().delay();
  const Pairing pairing{
      {model.observations(), model.controls(), found.history, revision.options.delay},
      0,
      found.stride};
  found.noisy &=
      Pair(recordings, pairing).size() >= kFirstReview / 2 && Filter::Suits(pairing.history);
  const bool same = found.history == present.history && found.stride == stride &&
                    linear == was_linear && revision.options.delay == model.history().delay();
  const bool plain = !is_guarded_ && same && !found.noisy &&
                     (model.history().length() == 0 || steps_ > 4 * kFirstReview);
  next_review_ = static_cast<int>(steps_ * (plain ? kGrowthIfPlain : kGrowth));
  findings.reason = found.reason;
  if (same && !found.noisy && !filters) return std::nullopt;

  if (found.noisy)
    revision.findings.noise =
        Denoise(pairing, model.controls(), options_.sensor_noise, options_.poll, recordings);
  // The learner screens wild values itself, and counts them.
  for (const auto& [recording, observed] : std::views::zip(recordings, recordings_)) {
    for (const auto& [value, raw] :
         std::views::zip(recording.states.mutable_values(), observed.states.values())) {
      if (!std::isfinite(value)) value = raw;
    }
  }
  revision.recordings = std::move(recordings);
  return revision;
}

void StructureWatch::RequireAllowed(const Model& model) const {
  const ModelOptions own = options_.Settled();
  const auto check = [](bool free, std::string_view key, int its, int given) {
    Require(free || its == given, "the model has model.{} = {}, and the agent {}", key, its, given);
  };
  check(freedom_.history, "history", model.history().steps(), own.history);
  check(freedom_.shift, "delay", model.history().delay(), own.delay);
  check(freedom_.stride, "repeat", model.repeat(), own.repeat);
}

// Rows of (x, u, reward, kind). The last row of a recording has the kind 1, or 2 if it terminated.
Record StructureWatch::Save() const {
  Record record;
  if (!open_) return record;
  Matrix rows(0, states_ + controls_ + 2);
  for (const auto& [recording, outcomes] : std::views::zip(recordings_, outcomes_)) {
    const int steps = recording.states.rows() - 1;
    for (int t = 0; t <= steps; ++t) {
      const Vector rest =
          t < steps ? Vector{outcomes.rewards[t], 0} : Vector{0, outcomes.terminated ? 2.0 : 1.0};
      rows.AppendRow(Concatenated({recording.states[t], recording.controls[t], rest}));
    }
  }
  record.Set("rows", rows);
  record.Set("next_review", next_review_);
  return record;
}

void StructureWatch::Restore(const Record& record) {
  if (!record.Has("rows")) return Close();
  next_review_ = std::max(kFirstReview, record.GetInt("next_review"));
  const Matrix& rows = record.GetMatrix("rows", -1, states_ + controls_ + 2);
  for (int i = 0; i + 1 < rows.rows(); ++i) {
    if (rows[i].back() != 0) continue;
    const ConstVectorRef row = rows[i], next = rows[i + 1];
    Add({row.first(states_), row.subspan(states_, controls_), next.first(states_), 0,
         row[states_ + controls_], next.back() == 2},
        i == 0 || rows[i - 1].back() != 0);
  }
}

}  // namespace knr
