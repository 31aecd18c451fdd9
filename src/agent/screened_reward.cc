#include "screened_reward.h"

#include <algorithm>
#include <ranges>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {

Vector PlaceOf(const Experience& step) { return Concatenated({step.x, step.u}); }

// The distance of each row from `place`: in one entry alone, or with no entry in all of them, each
// over the spread of the `usual` places.
Vector Distances(ConstMatrixRef rows, const Vector& place, std::optional<int> entry,
                 const Matrix& usual) {
  Vector distances(rows.rows);
  for (int j = entry.value_or(0); j < (entry ? *entry + 1 : rows.cols); ++j) {
    const auto [least, most] = std::ranges::minmax(Matrix(usual.Cols(j, 1)).values());
    for (int i = 0; most > least && i < rows.rows; ++i)
      distances[i] += Square((rows(i, j) - place[j]) / (most - least));
  }
  return distances;
}

}  // namespace

bool ScreenedReward::IsWild(double reward) const {
  constexpr double kWidths = 2;
  const double margin = kWidths * trusted_.width() + 1e-9 * std::abs(trusted_.first());
  return trusted_.count() >= kFirstRewards &&
         (reward < trusted_.least() - margin || reward > trusted_.most() + margin);
}

void ScreenedReward::Add(const Experience& step, bool may_chase) {
  constexpr int kMostDoubts = 64, kChaseSteps = 1000, kChaseEpisodes = 3;
  ++count_;
  chased_episodes_ += step.time == 0 ? 1 : 0;
  if (chased_ && (++chased_steps_ > kChaseSteps || chased_episodes_ > kChaseEpisodes))
    chased_.reset();
  if (!IsWild(step.reward)) {
    Trust(step);
    Remember(step);
    return Release({});
  }
  if (const std::vector<int> witnesses = Witnesses(step); !witnesses.empty()) {
    chased_.reset();
    Trust(step);
    return Release(witnesses);
  }
  if (std::ssize(doubted_) == kMostDoubts) {
    doubted_.erase(doubted_.begin());
    ++forgotten_;
  }
  doubted_.push_back({step, count_});
  if (!may_chase || step.reward < trusted_.least()) return;
  chased_ = trusted_;
  chased_->Add(step, step.IsWhole(history_));
  chased_steps_ = chased_episodes_ = 0;
}

void ScreenedReward::Trust(const Experience& step) {
  trusted_.Add(step, step.IsWhole(history_));
  if (chased_) chased_->Add(step, step.IsWhole(history_));
}

void ScreenedReward::Remember(const Experience& step) {
  constexpr int kMostPlaces = 2048;
  if (count_ % stride_ == 0) places_.AppendRow(PlaceOf(step));
  if (places_.rows() < kMostPlaces) return;
  places_ = Matrix({places_.values().data(), kMostPlaces / 2, places_.cols(),
                    std::ptrdiff_t{2} * places_.cols()});
  stride_ *= 2;
}

std::vector<int> ScreenedReward::Witnesses(const Experience& step) const {
  constexpr double kMostChance = 0.05, kFrequent = 0.03;
  constexpr int kLeastFrequent = 8;
  const bool above = step.reward > trusted_.most();
  std::vector<int> alike;
  Matrix places;
  for (const auto& [i, doubt] : std::views::enumerate(doubted_)) {
    if ((doubt.step.reward > trusted_.most()) != above) continue;
    alike.push_back(static_cast<int>(i));
    places.AppendRow(PlaceOf(doubt.step));
  }
  if (alike.empty()) return {};
  const auto count = static_cast<double>(alike.size());
  if (doubted_[alike.back()].index == count_ - 1 || (chased_ && above)) return {alike.back()};
  if (count >= kLeastFrequent && count > kFrequent * static_cast<double>(count_)) return alike;
  if (places_.rows() == 0) return {};

  // Glitches fall anywhere among the ordinary steps. If a share f of those is as near to this step
  // as the m-th nearest doubted one, the chance of that is at most C(count, m)·f^m. A reward may
  // depend on one entry alone, so each is tried, and then all together. The bar falls with the
  // count, so that all tests together have a small chance to be fooled.
  const Vector place = PlaceOf(step);
  const int views = places.cols() + 1;
  for (int view = 0; view < views; ++view) {
    const std::optional<int> entry = view < places.cols() ? std::optional(view) : std::nullopt;
    const Vector doubted = Distances(places, place, entry, places_),
                 ordinary = Distances(places_, place, entry, places_);
    std::vector<int> order(std::from_range, std::views::iota(0, places.rows()));
    std::ranges::sort(order, {}, [&](int i) { return std::pair(doubted[i], i); });
    double choices = 1;
    std::vector<int> witnesses;
    for (const int i : order) {
      witnesses.push_back(alike[i]);
      const auto m = static_cast<double>(witnesses.size());
      choices *= (count - m + 1) / m;
      const auto nearer =
          std::ranges::count_if(ordinary, [&](double d) { return d <= doubted[i]; });
      const double share = static_cast<double>(nearer + 1) / (places_.rows() + 1);
      if (views * choices * std::pow(share, m) < kMostChance / Square(count + 1)) return witnesses;
    }
  }
  return {};
}

void ScreenedReward::Release(const std::vector<int>& witnesses) {
  if (doubted_.empty()) return;
  for (const int i : witnesses) Trust(doubted_[i].step);
  std::vector<Doubt> left;
  for (const auto& [i, doubt] : std::views::enumerate(doubted_)) {
    if (std::ranges::contains(witnesses, i)) continue;
    IsWild(doubt.step.reward) ? left.push_back(std::move(doubt)) : Trust(doubt.step);
  }
  doubted_ = std::move(left);
  if (doubted_.empty()) chased_.reset();
}

void ScreenedReward::Refine() {
  trusted_.Refine();
  if (chased_) chased_->Refine();
}

void ScreenedReward::Save(Record& record) const {
  trusted_.Save(record);
  Matrix rows;
  for (const Doubt& doubt : doubted_)
    rows.AppendRow(Concatenated({doubt.step.Row(), Vector{static_cast<double>(doubt.index)}}));
  record.Set("screen.doubted", rows);
  record.Set("screen.places", places_);
  record.Set("screen.count", count_);
  record.Set("screen.numbers",
             std::vector{static_cast<int>(forgotten_), stride_, chased_steps_, chased_episodes_});
  if (!chased_) return;
  Record chased;
  chased_->Save(chased);
  record.Set("chased", chased);
}

void ScreenedReward::Restore(const Record& record) {
  if (record.Has("chased.rewards")) chased_.emplace(trusted_).Restore(record.GetChild("chased"));
  trusted_.Restore(record);
  if (!record.Has("screen.count")) return;
  const Matrix& rows = record.GetMatrix("screen.doubted");
  const std::vector<int> numbers = record.GetInts("screen.numbers");
  places_ = record.GetMatrix("screen.places");
  const int entries = history_.observations() + history_.controls();
  Require(numbers.size() == 4 && numbers[1] >= 1 &&
              (places_.rows() == 0 || places_.cols() == entries) &&
              (rows.rows() == 0 ||
               rows.cols() == entries + history_.size() + history_.observations() + 4) &&
              AllFinite(rows.values()),
          "the saved rewards are damaged");
  count_ = record.GetInt("screen.count");
  forgotten_ = numbers[0], stride_ = numbers[1], chased_steps_ = numbers[2],
  chased_episodes_ = numbers[3];
  for (int i = 0; i < rows.rows(); ++i) {
    doubted_.push_back({Experience::FromRow(rows[i], history_),
                        static_cast<std::int64_t>(std::clamp(rows[i].back(), 0.0, 0x1p62))});
  }
}

}  // namespace knr
