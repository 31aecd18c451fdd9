#include "first_steps.h"

#include <algorithm>

#include "model/glitches.h"

namespace knr {
namespace {

// The step whose reward is far from all the others', or −1.
int LoneReward(const std::vector<Experience>& steps) {
  Vector rewards;
  for (const Experience& step : steps) {
    if (!step.terminated && !std::isnan(step.reward)) rewards.push_back(step.reward);
  }
  if (rewards.size() < 4) return -1;
  const UsualRange range = UsualRange::Of(AsColumn(rewards));
  const auto is_wild = [&](const Experience& step) {
    return !step.terminated && range.Distance(step.reward) > 10 * (range.most - range.least);
  };
  const auto found = std::ranges::find_if(steps, is_wild);
  return found == steps.end() ? -1 : static_cast<int>(found - steps.begin());
}

}  // namespace

std::shared_ptr<LearnedWorld> FirstSteps::Add(const Experience& step, const LearnedWorld& world) {
  // Enough for a range of rewards, though a few of the steps may terminate or be spoiled.
  constexpr size_t kSteps = ScreenedReward::kFirstRewards + 5;
  if (closed_) return nullptr;
  if (!start_) start_ = std::make_shared<LearnedWorld>(world);
  steps_.push_back(step);
  if (steps_.size() < kSteps) return nullptr;

  Matrix z, next;
  for (const Experience& one : steps_) z.AppendRow(one.Inputs()), next.AppendRow(one.next);
  const Glitches glitches = FindFarValues(world.model(), z, next);
  const int lone = LoneReward(steps_);
  std::shared_ptr<LearnedWorld> mended;
  if (glitches.count > 0 || lone >= 0) {
    mended = std::make_shared<LearnedWorld>(*start_);
    if (world.problem().cost) mended->SetCost(world.problem().cost);
    mended->CountGlitches(glitches.count + static_cast<int>(world.glitches() - start_->glitches()));
    for (int i = 0; i < std::ssize(steps_); ++i) {
      if (i != lone && glitches.spoiled[i] == 0) mended->Add(steps_[i]);
    }
    // Taken last, it meets the range of the others, and is doubted like any later one.
    if (lone >= 0 && glitches.spoiled[lone] == 0) mended->Add(steps_[lone]);
  }
  Close();
  return mended;
}

}  // namespace knr
