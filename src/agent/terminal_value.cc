#include "terminal_value.h"

#include <algorithm>

#include "core/require.h"
#include "knr/core/random.h"
#include "knr/features/maps.h"
#include "model/standardize.h"

namespace knr {

TerminalValue::TerminalValue(Space states, double discount, std::uint64_t seed)
    : states_(std::move(states)),
      discount_(discount),
      seed_(seed),
      data_(0, 2 * states_.size() + 2) {}

void TerminalValue::Add(ConstVectorRef x, double reward, ConstVectorRef next, bool terminated) {
  Vector row(x.begin(), x.end());
  row.insert(row.end(), next.begin(), next.end());
  row.insert(row.end(), {reward, terminated ? 1.0 : 0.0});
  data_.AppendRow(row);
  ++added_;
}

Matrix TerminalValue::Returns() const {
  constexpr double kLambda = 0.85;
  const int n = states_.size(), rows = data_.rows();
  Matrix returns = map_ ? (*map_)(Matrix(data_.Cols(n, n))) : Matrix(rows, 1);
  for (int t = rows - 1; t >= 0; --t) {
    double& ahead = returns(t, 0);
    if (t + 1 < rows && std::ranges::equal(data_[t].subspan(n, n), data_[t + 1].first(n))) {
      ahead = std::lerp(ahead, returns(t + 1, 0), kLambda);
    }
    ahead = data_(t, 2 * n) + (data_(t, 2 * n + 1) != 0 ? 0 : discount_ * ahead);
  }
  return returns;
}

void TerminalValue::Refine() {
  constexpr int kMostRows = 15'000, kRowsBetween = 250, kLeastRows = 30;
  constexpr int kSweeps = 2, kSteps = 200, kWidth = 64;
  if (added_ < std::clamp(data_.rows() - added_, kLeastRows, kRowsBetween)) return;
  added_ = 0;
  // Older steps were taken by a worse controller.
  if (data_.rows() > kMostRows) data_ = Matrix(data_.Rows(data_.rows() - kMostRows, kMostRows));
  const ConstMatrixRef x = data_.Cols(0, states_.size());
  const std::vector<InputColumn> columns = StandardColumns(states_, x);
  const Matrix inputs = TransformColumns(columns, x);
  if (!network_) {
    network_.emplace(std::vector{inputs.cols(), kWidth, kWidth, 1}, Network::Activation::kRelu,
                     true, seed_);
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const Matrix returns = Returns();
    const InputColumn unit = StandardColumns(Space::Unbounded(1), returns)[0];
    // It is kept smooth, since it is asked about predicted states, which are only roughly right.
    Train(inputs, TransformColumns({unit}, returns),
          {.steps = kSteps,
           .rate = 0.003,
           .jitter = 0.2,
           .decay = 0.5,
           .seed = DeriveSeed(seed_, "", trainings_++)},
          *network_);
    // Back in the units of the returns.
    Network scaled = *network_;
    const VectorRef last = scaled.mutable_parameters().last(scaled.width(2) + 1);
    for (double& weight : last) weight = unit.scale > 0 ? weight / unit.scale : 0;
    last.back() += unit.centre;
    map_ = OnColumns(NetworkFeatures(scaled, scaled.layers()), states_.size(), columns);
  }
}

Record TerminalValue::Save() const {
  Record record;
  record.Set("data", data_);
  record.Set("added", added_);
  record.Set("trainings", trainings_);
  if (map_) record.Set("network", network_->Save());
  if (map_) record.Set("map", map_->Save());
  return record;
}

void TerminalValue::Restore(const Record& record) {
  data_ = record.GetMatrix("data", -1, data_.cols());
  added_ = record.GetInt("added");
  trainings_ = record.GetInt("trainings");
  Require(added_ >= 0 && added_ <= data_.rows() && trainings_ >= 0, "the saved value is damaged");
  if (!record.Has("map.name")) return;
  network_ = Network::Load(record.GetChild("network"));
  map_ = LoadFeatures(record.GetChild("map"));
  Require(map_->inputs() == states_.size() && map_->size() == 1 && network_->layers() == 3,
          "the saved value does not fit the states");
}

}  // namespace knr
