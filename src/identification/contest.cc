#include "contest.h"

#include <list>

#include "clues.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

// Scores are logarithms of errors, so these are shares of the error. Each price keeps the simpler
// choice where the folds cannot tell two apart.
constexpr double kPriceOfHistory = 0.01, kPriceOfChange = 0.05, kPriceOfLateLogging = 0.15,
                 kCloseEnoughToBlend = 0.3;

class Contest {
 public:
  Contest(const Arena& arena, const Structure& found, const Freedom& freedom, double to_beat)
      : arena_(arena), found_(found), freedom_(freedom), to_beat_(to_beat) {}

  // The quickest kind of model looks for a good structure first, and then the best goes on.
  std::optional<Winner> Run() {
    constexpr int kMoves = 2;
    using enum DictionaryKind;
    Try({found_}, {kQuadratic, kRich});
    for (int move = 0; move < kMoves; ++move) Try(Neighbours(Best().structure), {kQuadratic});
    Try({Best().structure}, {kRich, kSmooth});
    // Smooth models often diverge under a longer history, so they are no guide to it.
    for (int move = 0; move < kMoves; ++move)
      Try(Neighbours(Best().structure), {Best().kind == kQuadratic ? kQuadratic : kRich});
    Try({Best().structure}, {kQuadratic, kAffine, kSmooth, kRich});
    return Conclude();
  }

 private:
  double Cost(const Entrant& entrant) const {
    return entrant.score() + kPriceOfHistory * entrant.structure.history +
           (entrant.structure.SameSteps(found_) ? 0 : kPriceOfChange) +
           (entrant.structure.shift > std::max(0, found_.shift) ? kPriceOfLateLogging : 0);
  }

  std::vector<const Entrant*> Ranked() const {
    std::vector<const Entrant*> ranked;
    for (const Entrant& entrant : entrants_) ranked.push_back(&entrant);
    std::ranges::stable_sort(ranked, {}, [&](const Entrant* entrant) { return Cost(*entrant); });
    return ranked;
  }

  const Entrant& Best() const { return *Ranked()[0]; }

  std::vector<Structure> Neighbours(const Structure& now) const {
    constexpr int kMostHistory = 16, kMostStride = 16;
    std::vector<Structure> all;
    const auto add = [&](int history, int shift, int stride) {
      if (history >= 0 && history <= kMostHistory && stride >= 1 && stride <= kMostStride &&
          (freedom_.history || history == now.history) && (freedom_.shift || shift == now.shift) &&
          (freedom_.stride || stride == now.stride))
        all.push_back({history, shift, stride});
    };
    add(std::max(1, 2 * now.history), now.shift, now.stride);
    if (now.history <= 1) add(std::max(2, 4 * now.history), now.shift, now.stride);
    if (now.history > found_.history) add(now.history / 2, now.shift, now.stride);
    // A model of the whole state keeps the log's own rate, so that it can serve an agent.
    if (now.history > 0) add(now.history, now.shift, 2 * now.stride);
    add(now.history, now.shift, now.stride / 2);
    // A late control may have stood in for a hidden state.
    if (now.shift < 0) add(std::max(1, now.history), 0, now.stride);
    if (now.shift == 0 && now.history > 0 && now.stride == 1 &&
        !IsFeedback(arena_.recordings, {{arena_.observations, arena_.controls, now.history}, 1}))
      add(now.history, 1, 1), add(2 * now.history, 1, 1);  // which may pay only together
    return all;
  }

  void Try(const std::vector<Structure>& structures, std::initializer_list<DictionaryKind> kinds) {
    std::vector<Entrant*> added;
    for (const Structure& structure : structures) {
      for (const DictionaryKind kind : kinds) {
        const auto same = [&](const Entrant& one) {
          return one.kind == kind && one.structure.SameSteps(structure);
        };
        if (std::ranges::none_of(entrants_, same))
          added.push_back(&entrants_.emplace_back(structure, kind));
      }
    }
    const double best = std::min(to_beat_, Best().score());
    // A nominal model may be code that only the calling thread can run.
    ParallelForIf(!arena_.nominal, static_cast<int>(added.size()), [&](int i, int) {
      *added[i] = Enter(arena_, added[i]->structure, added[i]->kind, best);
    });
  }

  // Models that do about equally well err in different ways, so their mean is usually better.
  std::optional<Winner> Conclude() const {
    std::vector<const Entrant*> members = Ranked();
    const Entrant& best = *members[0];
    if (!(Cost(best) + kPriceOfChange < to_beat_)) return std::nullopt;
    std::erase_if(members, [&](const Entrant* other) {
      return !other->structure.SameSteps(best.structure) ||
             Cost(*other) > Cost(best) + kCloseEnoughToBlend;
    });
    Entrant blend = Blend(arena_, members);
    if (blend.score() > best.score() + kPriceOfChange) members = {&best}, blend = best;
    std::vector<Matrix> weights;
    weights.reserve(members.size());
    for (const Entrant* member : members) weights.push_back(FinalWeights(arena_, *member));
    return Winner{std::move(blend), BlendWeights(weights)};
  }

  const Arena& arena_;
  Structure found_;
  Freedom freedom_;
  double to_beat_;
  std::list<Entrant> entrants_;
};

}  // namespace

std::optional<Winner> HoldContest(const Arena& arena, const Structure& found,
                                  const Freedom& freedom, double to_beat) {
  return Contest(arena, found, freedom, to_beat).Run();
}

Space WithLimits(Recordings recordings, Space space) {
  const Transitions data =
      Pair(recordings, {{space, Space::Unbounded(recordings[0].controls.cols()), 0}});
  for (int j = 0; j < space.size() && data.size() > 0; ++j) {
    const auto stops_at = [&](double limit) {
      int arrivals = 0, stays = 0;
      for (int i = 0; i < data.size(); ++i) {
        if (data.next(i, j) == limit) ++(data.x(i, j) == limit ? stays : arrivals);
      }
      return arrivals >= 2 && stays >= std::max(arrivals, data.size() / 100);
    };
    const auto [least, most] = std::ranges::minmax(Matrix(data.next.Cols(j, 1)).values());
    if (space.IsAngle(j)) continue;
    if (stops_at(least)) space.lower[j] = least;
    if (stops_at(most)) space.upper[j] = most;
  }
  return space;
}

}  // namespace knr
