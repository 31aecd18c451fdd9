#include <map>

#include "core/require.h"
#include "learned_world.h"

namespace knr {

void LearnedWorld::Save(Record& record) const {
  Record outcomes;
  reward_.Save(outcomes);
  outcomes.Set("termination", termination_.Save());
  outcomes.Set("novel_states", novelty_.states());
  outcomes.Set("glitches", glitches_);
  record.Set("outcomes", outcomes);
  record.Set("model", model_.Save());
  record.Set("replay", replay_.Save());
  record.Set("trust", trust_.Save());
  record.Set("change_watch", change_watch_.Save());
  record.Set("changes", changes_);
  if (critic_) {
    record.Set("critic", critic_->Save());
    record.Set("critic.reason", critic_reason_);
    record.Set("critic.step", critic_step_);
  }
  if (inherited_value_) record.Set("value.map", inherited_value_->Save());
  if (inherited_rows_ > 0) record.Set("value.rows", inherited_rows_);
}

void LearnedWorld::Restore(const Record& record) {
  const Record outcomes = record.GetChild("outcomes");
  const bool has_critic = record.Has("critic.reason");
  if (has_critic) reward_.StopFitting();
  reward_.Restore(outcomes);
  if (outcomes.Has("glitches")) glitches_ = outcomes.GetInt("glitches");
  termination_.Restore(outcomes.GetChild("termination"));
  const Matrix& states = outcomes.GetMatrix("novel_states", -1, problem_.observations.size());
  for (int i = 0; i < states.rows(); ++i) novelty_.Add(states[i]);
  if (record.Has("replay")) {
    replay_.Restore(record.GetMatrix("replay"));
    trust_.Restore(record.GetChild("trust"));
  }
  if (record.Has("changes")) {
    change_watch_.Restore(record.GetVector("change_watch", 2));
    changes_ = std::clamp(record.GetInt("changes"), 0, kMaxSteps);
  }
  if (record.Has("value.map.name")) InheritValue(record.GetChild("value"));
  if (!has_critic) return;
  Require(replay_.size() > 0, "the saved critic has no steps");
  MakeCritic();
  critic_reason_ = record.GetText("critic.reason");
  critic_step_ = record.GetInt("critic.step");
  critic_->Restore(record.GetChild("critic"), CriticContext());
}

// knr 0.3 kept the steps of its value as rows of (x, memory, x', memory', reward, terminated).
// Their controls are among the model's rows.
void LearnedWorld::InheritValue(const Record& record) {
  const int n = problem_.observations.size(), m = problem_.controls.size();
  const int states = n + model_.history().size();
  inherited_value_ = LoadFeatures(record.GetChild("map"));
  Require(inherited_value_->inputs() == states && inherited_value_->size() == 1,
          "the saved value does not fit the states");
  if (record.Has("rows")) inherited_rows_ = std::clamp(record.GetInt("rows"), 0, replay_.size());
  if (!record.Has("data")) return;

  std::map<Vector, Vector> controls;
  const ConstMatrixRef z = model_.inputs();
  for (int i = 0; i < z.rows; ++i)
    controls[Concatenated({z[i].first(n), z[i].subspan(n + m)})].assign_range(z[i].subspan(n, m));
  const Matrix& data = record.GetMatrix("data", -1, 2 * states + 2);
  for (int i = 0; i < data.rows(); ++i) {
    const auto part = [&](int first, int count) {
      return Vector(std::from_range, data[i].subspan(first, count));
    };
    const auto found = controls.find(part(0, states));
    if (found == controls.end()) continue;
    AddToReplay({.x = part(0, n),
                 .u = found->second,
                 .memory = part(n, states - n),
                 .next = part(states, n),
                 .last_control = found->second,
                 .reward = data(i, 2 * states),
                 .terminated = data(i, 2 * states + 1) != 0});
  }
  inherited_rows_ = replay_.size();
}

}  // namespace knr
