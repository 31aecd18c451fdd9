#include "dictionary.h"

#include "features/sigmoids.h"
#include "knr/core/random.h"
#include "model/standardize.h"

namespace knr {
namespace {

// Collects features of the standardised inputs, for as long as there is room.
class Builder {
 public:
  Builder(const History& history, ConstMatrixRef z, int size)
      : inputs_(z.cols),
        states_(history.observations()),
        controls_(history.controls()),
        columns_(StandardColumns(history.Inputs(), z)),
        points_(Transposed(TransformColumns(columns_, z))),
        size_(size) {
    const int n = history.observations();
    const int sources = n + history.controls() + (history.steps() > 0 ? n : 0);
    for (const InputColumn& column : columns_) recent_ += column.source < sources ? 1 : 0;
    AddBlock(LinearFeatures(width()));
  }

  // Those of the highest degree up to `most` that fill no more than a share of the room.
  void AddProducts(int most, double share) {
    constexpr double kReach = 1.5;
    for (int degree = most; degree >= 2; --degree) {
      double count = 1;
      for (int k = 1; k <= degree; ++k) count *= (recent_ + k) / static_cast<double>(k);
      if (count > share * room()) continue;
      std::vector<InputColumn> recent(recent_);
      // A product that went on growing far outside the data would soon throw a run off.
      for (int j = 0; j < recent_; ++j) {
        const auto [least, largest] = std::ranges::minmax(points_[j]);
        recent[j] = {.source = j, .limit = kReach * std::max({-least, largest, 1.0})};
      }
      return AddBlock(OnColumns(PolynomialFeatures(recent_, degree), width(), recent));
    }
  }

  // From now on, it adds no sigmoid of a control.
  void LeaveControlsLinear() { linear_controls_ = true; }

  // Dry friction turns at a speed of exactly zero.
  void AddSigns() {
    for (const double slope : {10, 100}) {
      for (int j = 0; j < recent_; ++j) {
        const double zero = -columns_[j].centre * columns_[j].scale;
        const auto [least, most] = std::ranges::minmax(points_[j]);
        if (least < zero && zero < most) AddUnit(j, slope, j, 0, -slope * zero, next_group());
      }
    }
  }

  // Sigmoids of one input, side by side over its range.
  void AddSteps(int most, bool grouped) {
    const int count = std::min(most, room() / (2 * recent_));
    for (int j = 0; j < recent_; ++j) {
      const auto [least, largest] = std::ranges::minmax(points_[j]);
      const double spacing = (largest - least) / count;
      for (int k = 0, first = next_group(); k < count && spacing > 0; ++k)
        AddUnit(j, 1 / spacing, j, 0, -least / spacing - k - 0.5, grouped ? first : next_group());
    }
  }

  // Sigmoids of two inputs, each through a random row, fill the rest.
  void AddPairs(double steepest, bool grouped, std::uint64_t seed) {
    constexpr double kFlattest = 0.35;
    Random random(seed, "dictionary");
    for (const int first = next_group(); room() > 0;) {
      const int i = random.Index(recent_), j = random.Index(width());
      const int row = random.Index(points_.cols());
      const double scale = std::exp(random.Uniform(std::log(kFlattest), std::log(steepest)));
      const double a = scale * random.Normal(), b = scale * random.Normal();
      AddUnit(i, a, j, b, -a * points_(i, row) - b * points_(j, row),
              grouped ? first : next_group());
    }
  }

  Dictionary Finish() {
    if (units_.rows() > 0) parts_.push_back(SigmoidFeatures(width(), units_));
    return {OnColumns(Concatenate(parts_), inputs_, columns_), groups_};
  }

 private:
  int width() const { return points_.rows(); }
  int next_group() const { return static_cast<int>(groups_.size()); }
  int room() const { return size_ - next_group(); }

  // Blocks come before all units.
  void AddBlock(FeaturePtr block) {
    for (int f = 0; f < block->size(); ++f) groups_.push_back(next_group());
    parts_.push_back(std::move(block));
  }

  void AddUnit(int i, double a, int j, double b, double c, int group) {
    const bool of_control =
        columns_[i].source >= states_ && columns_[i].source < states_ + controls_;
    if (room() <= 0 || (linear_controls_ && of_control)) return;
    units_.AppendRow(Vector{1.0 * i, a, 1.0 * j, b, c});
    groups_.push_back(group);
  }

  int inputs_, states_, controls_;
  bool linear_controls_ = false;
  std::vector<InputColumn> columns_;
  Matrix points_;  // one row a column
  int size_, recent_ = 0;
  std::vector<FeaturePtr> parts_;
  Matrix units_;
  std::vector<int> groups_;
};

}  // namespace

Dictionary MakeDictionary(DictionaryKind kind, const History& history, ConstMatrixRef z, int size,
                          std::uint64_t seed) {
  Builder builder(history, z, size);
  switch (kind) {
    case DictionaryKind::kQuadratic:
      builder.AddProducts(2, 1);
      builder.AddSigns();
      break;
    case DictionaryKind::kAffine:
      builder.LeaveControlsLinear();
      builder.AddSigns();
      builder.AddSteps(6, true);
      break;
    case DictionaryKind::kSmooth:
      builder.AddSteps(3, true);
      builder.AddPairs(0.6, true, seed);
      break;
    case DictionaryKind::kRich:
      builder.AddProducts(3, 0.5);
      builder.AddSigns();
      builder.AddSteps(10, false);
      builder.AddPairs(2, false, seed);
      break;
  }
  return builder.Finish();
}

}  // namespace knr
