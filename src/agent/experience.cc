#include "experience.h"

#include <ranges>
#include <utility>

namespace knr {

Vector Experience::Row() const {
  return Concatenated({x, u, memory, next, Vector{reward, terminated ? 1.0 : 0.0, 1.0 * time}});
}

Experience Experience::FromRow(ConstVectorRef row, const History& history) {
  const auto take = [&](int count) {
    return Vector(std::from_range, std::exchange(row, row.subspan(count)).first(count));
  };
  Experience step{take(history.observations()), take(history.controls()), take(history.size()),
                  take(history.observations())};
  step.last_control = step.u;
  step.reward = row[0];
  step.terminated = row[1] != 0;
  step.time = row[2] >= 0 ? static_cast<int>(std::min(row[2], 1e9)) : -1;
  return step;
}

RecentSteps::RecentSteps(const Problem& problem, const History& history, int repeat)
    : history_(history),
      repeat_(repeat),
      memory_(history.Empty()),
      last_control_(problem.controls.Rest()) {}

std::optional<Experience> RecentSteps::Add(const Transition& step) {
  held_control_.assign_range(step.u);
  if (partial_steps_++ == 0)
    partial_ = {Vector(std::from_range, step.x), held_control_, memory_, {}, last_control_};
  for (const auto& [mean, applied] : std::views::zip(partial_.u, step.u)) {
    mean += (applied - mean) / partial_steps_;
  }
  partial_.reward += step.reward;
  if (partial_steps_ < repeat_ && !step.terminated) return std::nullopt;

  Experience whole = std::move(partial_);
  whole.next.assign_range(step.next);
  whole.terminated = step.terminated;
  whole.time = partial_steps_ == repeat_ ? time_ : -1;
  history_.Advance(whole.memory.data(), whole.x.data(), whole.u.data(), whole.next.data(),
                   memory_.data());
  last_control_ = whole.u;
  held_control_.clear();
  partial_steps_ = 0;
  ++time_;
  return whole;
}

}  // namespace knr
