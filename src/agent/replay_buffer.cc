#include "replay_buffer.h"

#include <algorithm>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {

void ReplayBuffer::Add(const Transition& step) {
  constexpr size_t kBestRows = 128;
  const int row = size();
  values_.append_range(
      Concatenated({step.x, step.u, step.next,
                    Vector{1.0 * step.time, step.reward, step.terminated ? 1.0 : 0.0}}));
  if (step.terminated) return terminations_.push_back(row);
  if (best_.size() < kBestRows) return best_.push_back(row);
  const auto worse = [&](int other) { return std::pair((*this)[other].reward, other); };
  int& worst = *std::ranges::min_element(best_, {}, worse);
  if (worse(worst) < worse(row)) worst = row;
}

ReplayBuffer::Step ReplayBuffer::operator[](int row) const {
  const std::span all = std::span(values_).subspan(row * width(), width()), rest = all.last(3);
  return {all.first(states_),
          all.subspan(states_, controls_),
          all.subspan(states_ + controls_, states_),
          static_cast<int>(rest[0]),
          rest[1],
          rest[2] != 0};
}

bool ReplayBuffer::Continues(int row) const {
  const Step step = (*this)[row];
  return row + 1 < size() && !step.terminated && std::ranges::equal(step.next, (*this)[row + 1].x);
}

int ReplayBuffer::Draw(Random& random) const {
  constexpr double kBestShare = 1.0 / 16, kEndShare = 0.05;
  constexpr int kStepsBeforeAnEnd = 20;
  const auto one_of = [&](const std::vector<int>& rows) {
    return rows[random.Index(static_cast<int>(rows.size()))];
  };
  const double draw = random.Uniform();
  if (draw < kBestShare && !best_.empty()) return one_of(best_);
  if (draw < 1 - 2 * kEndShare || terminations_.empty()) return random.Index(size());
  const int end = one_of(terminations_);
  return draw < 1 - kEndShare ? end : std::max(0, end - random.Index(kStepsBeforeAnEnd));
}

Matrix ReplayBuffer::Save() const {
  Matrix rows(size(), static_cast<int>(width()));
  std::ranges::copy(values_, rows.mutable_values().begin());
  return rows;
}

void ReplayBuffer::Restore(const Matrix& rows) {
  Require(rows.cols() == static_cast<int>(width()) && AllFinite(rows.values()),
          "the saved steps are damaged");
  *this = ReplayBuffer(states_, controls_);
  for (int i = 0; i < rows.rows(); ++i) {
    const ConstVectorRef all = rows[i], rest = all.last(3);
    Add({all.first(states_), all.subspan(states_, controls_),
         all.subspan(states_ + controls_, states_), static_cast<int>(std::clamp(rest[0], 0.0, 1e9)),
         rest[1], rest[2] != 0});
  }
}

}  // namespace knr
