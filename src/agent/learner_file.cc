#include "core/require.h"
#include "learner_state.h"

namespace knr {

void Learner::Save(Record& record) const {
  if (background_ || state_->screen.holds_a_step() ||
      state_->world->holds_steps_out()) {  // a loaded learner starts a new episode
    Learner ended = *this;
    ended.EndEpisode();
    return ended.Save(record);
  }
  state_->world->Save(record);
  Matrix rows;
  for (const Experience& step : state_->held_back) rows.AppendRow(step.Row());
  record.Set("held_back", rows);
  record.Set("watch", state_->watch.Save());
  // A revision would start from these again.
  if (const FeaturePtr& given = state_->problem.prior.features;
      given && state_->watch.is_open() && state_->options.model.map == "default")
    record.Set("watch.features", given->Save());
  if (state_->start) record.Set("start", state_->start->Save());
}

void Learner::Restore(const Record& record, const Prior& code) {
  SetModel(Model::Load(record.GetChild("model"), code));
  state_->Edit().Restore(record);
  state_->problem.prior = {.nominal = record.Has("model.prior.nominal") ? code.nominal : nullptr,
                           .weight_bound = record.GetNumber("model.prior.weight_bound")};
  if (record.Has("watch.features.name"))
    state_->problem.prior.features =
        LoadFeatures(record.GetChild("watch.features"), {code.features});
  state_->watch = StructureWatch(state_->problem, state_->options.model);
  state_->watch.Restore(record.GetChild("watch"));
  state_->start = nullptr;
  if (record.Has("start.options.map"))
    state_->start = std::make_shared<const Model>(Model::Load(record.GetChild("start"), code));
  if (!warming_up()) state_->first_steps.Close();
  const History& history = state_->world->model().history();
  const Matrix& rows = record.GetMatrix("held_back");
  Require(rows.rows() == 0 || rows.cols() == history.Inputs().size() + history.observations() + 3,
          "the saved transitions do not fit");
  for (int i = 0; i < rows.rows(); ++i) {
    state_->held_back.push_back(Experience::FromRow(rows[i], history));
  }
}

}  // namespace knr
