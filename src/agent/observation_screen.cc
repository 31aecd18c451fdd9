#include "observation_screen.h"

#include <utility>

#include "model/glitches.h"

namespace knr {
namespace {

// Whether some state is far outside its range in `wild`, and near it in each of the others.
bool IsFarIn(const Model& model, const Vector& wild, std::initializer_list<ConstVectorRef> others) {
  constexpr int kLeastTransitions = 8;
  const Matrix& seen = model.seen().range();
  for (int j = 0; model.transitions() >= kLeastTransitions && j < seen.cols(); ++j) {
    const UsualRange range{seen(0, j), seen(1, j)};
    const auto is_near = [&](ConstVectorRef other) { return range.IsNear(other[j]); };
    if (!model.observations().IsAngle(j) && range.IsFar(wild[j]) &&
        std::ranges::all_of(others, is_near))
      return true;
  }
  return false;
}

bool IsSurprise(const Model& model, const Experience& step) {
  constexpr double kLeastShare = 0.05;  // of the range of a state's changes; less does no harm
  const StepJudge::Miss miss =
      StepJudge(model, model.posterior()).Compare(step.Inputs(), step.next);
  const Space& space = model.observations();
  const int j = miss.worst;
  // A state that has never moved, such as a flag, may do so within its bounds.
  const bool may_move = model.seen().Width(j) == 0 && space.IsBounded(j) &&
                        space.Confine(j, step.next[j]) == step.next[j];
  return miss.deviations > StepJudge::kSurprise &&
         miss.size[j] > kLeastShare * model.seen().Width(j) && !may_move &&
         !space.levels.contains(j);
}

// A termination is learned even from a spoiled step, at the state that can be trusted.
void KeepTermination(Experience step, const Vector& trusted, std::vector<Experience>& steps) {
  if (!step.terminated) return;
  step.x = step.next = trusted;
  Fill(step.memory, 0);
  step.time = -1;
  steps.push_back(std::move(step));
}

}  // namespace

ObservationScreen::Verdict ObservationScreen::Add(Experience step, const Model& model) {
  Verdict verdict;
  const bool was_lost = std::exchange(is_lost_, false);
  if (std::optional<Experience> held = std::exchange(held_, std::nullopt)) {
    const bool follows = held->next == step.x;
    const StepJudge judge(model, model.posterior());
    if (follows && (IsFarIn(model, step.x, {held->x, step.next}) ||
                    (!was_lost && judge.IsGlitch(held->Inputs(), step.Inputs(), step.next)))) {
      verdict.glitches = 1;
    } else {
      is_lost_ = follows;
      verdict.steps.push_back(std::move(*held));
    }
  } else if (spoiled_ == 0 && IsFarIn(model, step.x, {step.next})) {
    verdict.glitches = 1;  // the first observation of an episode
  }
  if (verdict.glitches > 0) spoiled_ = 1 + model.history().length();

  if (spoiled_ > 0) {
    spoiled_ = step.terminated ? 0 : spoiled_ - 1;
    KeepTermination(step, step.next, verdict.steps);
  } else if (step.terminated && IsFarIn(model, step.next, {step.x})) {
    ++verdict.glitches;
    KeepTermination(step, step.x, verdict.steps);
  } else if (!step.terminated && (IsFarIn(model, step.next, {step.x}) || IsSurprise(model, step))) {
    held_ = std::move(step);
  } else {
    verdict.steps.push_back(std::move(step));
  }
  return verdict;
}

ObservationScreen::Verdict ObservationScreen::Flush(const Model& model) {
  spoiled_ = 0;
  std::optional<Experience> held = std::exchange(held_, std::nullopt);
  if (!held) return {};
  if (IsFarIn(model, held->next, {held->x})) return {{}, 1};
  return {{std::move(*held)}};
}

}  // namespace knr
