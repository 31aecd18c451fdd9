#include "termination_model.h"

#include <algorithm>
#include <limits>

#include "core/linalg.h"
#include "core/require.h"
#include "coverage.h"
#include "knr/core/statistics.h"
#include "knr/model/posterior.h"
#include "standardize.h"

namespace knr {
namespace {

double Logistic(double logit) { return 1 / (1 + std::exp(-logit)); }

struct Features {
  FeaturePtr map;   // scaled so that each weight has the prior deviation 1
  Vector mean;      // of the prior
  Vector distance;  // the weights that give the mean square of the distance from the centre
};

// The scale follows the farthest state, and not the deviation, which shrinks as the system is held
// still and would draw the edge in with it.
void CentreOnStart(ConstMatrixRef states, InputColumn& column) {
  constexpr double kFarthest = 3;
  if (column.scale == 0) return;
  const Vector values =
      TransformColumns(
          {{.source = column.source, .function = column.function, .level = column.level}}, states)
          .values();
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  column.centre = values[0];
  column.scale = *most > *least ? kFarthest / std::max(*most - values[0], values[0] - *least) : 0;
}

Features MakeFeatures(const Space& space, ConstMatrixRef states, bool avoided, std::uint64_t seed) {
  constexpr int kMostForProducts = 20, kFourierFeatures = 64;
  std::vector<InputColumn> columns = StandardColumns(space, states);
  const int n = static_cast<int>(columns.size());
  // Prior deviations, of products and of the rest, and the prior mean of each square.
  constexpr double kBowl = 1, kScale = 2, kCross = 1;
  // An edge to avoid most likely lies on all sides of the start. Were it blamed on one direction,
  // plans would flee the other way.
  for (size_t j = 0; avoided && j < columns.size(); ++j) CentreOnStart(states, columns[j]);
  Vector factors(1 + n, avoided ? kScale / 8 : kScale), mean(1 + n), distance(1 + n);
  factors[0] = 10;
  for (int i = 0; n <= kMostForProducts && i < n; ++i) {
    for (int j = i; j < n; ++j) {
      factors.push_back(i == j ? kScale : kCross);
      mean.push_back(i == j ? kBowl / kScale : 0);
      distance.push_back(i == j ? 1 / (n * kScale) : 0);
    }
  }
  mean.resize(mean.size() + kFourierFeatures);
  distance.resize(mean.size());
  const FeaturePtr smooth =
      FourierFeatures(Kernel::kGaussian, Vector(n, 0.7 * std::sqrt(n)), kFourierFeatures, seed);
  return {
      OnColumns(Concatenate({Scale(PolynomialFeatures(n, n <= kMostForProducts ? 2 : 1), factors),
                             Scale(smooth, 0.5)}),
                space.size(), columns),
      mean, distance};
}

// Those of a kernel about the states where episodes ended. Their squares sum to 1 at such a state,
// and to 0 far from all.
FeaturePtr EndFeatures(const Space& space, ConstMatrixRef states, const std::vector<int>& ends) {
  constexpr int kMostLandmarks = 24;
  const std::vector<InputColumn> columns = StandardColumns(space, states);
  const Matrix points = TransformColumns(columns, SelectRows(states, ends));
  const Vector lengthscales(columns.size(), std::sqrt(columns.size()));
  return OnColumns(NystromFeatures(Kernel::kMatern32, lengthscales,
                                   SelectRows(points, FarthestRows(points, kMostLandmarks)), 1e-4),
                   space.size(), columns);
}

// The weights of greatest posterior density, by Newton's method: each step is a weighted
// regression.
Vector FitLogistic(const Matrix& phi, ConstMatrixRef labels, const Vector& mean) {
  const auto logits_of = [&](const Vector& weights) {
    Matrix logits(1, phi.rows());
    AddProductTransposed(1, AsRow(weights), phi, logits);
    return logits.values();
  };
  const auto loss_of = [&](const Vector& weights) {
    const Vector logits = logits_of(weights);
    double loss = SquaredDistance(weights, mean) / 2;
    for (int i = 0; i < phi.rows(); ++i) {
      const double wrong = labels(i, 0) > 0 ? -logits[i] : logits[i];
      loss += std::max(wrong, 0.0) + std::log1p(std::exp(-std::abs(wrong)));
    }
    return loss;
  };
  const Vector prior_logits = logits_of(mean);
  Vector weights(mean.size()), roots(phi.rows()), targets(phi.rows());
  double loss = loss_of(weights);
  for (int iteration = 0; iteration < 50; ++iteration) {
    const Vector logits = logits_of(weights);
    for (int i = 0; i < phi.rows(); ++i) {
      const double p = Logistic(logits[i]);
      roots[i] = std::sqrt(std::max(p * (1 - p), 1e-9));
      targets[i] = roots[i] * (logits[i] - prior_logits[i]) + (labels(i, 0) - p) / roots[i];
    }
    Matrix scaled = phi;
    ScaleRows(AsColumn(roots), scaled);
    Posterior posterior(phi.cols(), 1, {1});
    posterior.AddRows(scaled, AsColumn(targets));
    Vector trial = posterior.Mean().values();
    for (size_t f = 0; f < trial.size(); ++f) trial[f] += mean[f];
    for (int halvings = 0; halvings < 30 && !(loss_of(trial) < loss); ++halvings) {
      for (size_t f = 0; f < trial.size(); ++f) trial[f] = (trial[f] + weights[f]) / 2;
    }
    weights = trial;
    if (const double before = std::exchange(loss, loss_of(weights)); before - loss < 0.01) break;
  }
  return weights;
}

}  // namespace

TerminationModel::TerminationModel(Space observations, std::uint64_t seed)
    : observations_(std::move(observations)),
      seed_(seed),
      data_(0, observations_.size() + 2),
      least_reward_(std::numeric_limits<double>::infinity()),
      most_reward_(-least_reward_) {}

void TerminationModel::Add(ConstVectorRef next, bool terminated, double reward) {
  constexpr int kMostRows = 6000;
  Vector row(next.begin(), next.end());
  row.insert(row.end(), {terminated ? 1.0 : 0.0, reward});
  data_.AppendRow(row);
  if (terminated) {
    least_reward_ = std::min(least_reward_, reward);
    most_reward_ = std::max(most_reward_, reward);
    surprise_ += 1;
  } else if (prediction_) {
    Scratch scratch;
    Vector outputs(prediction_->outputs());
    prediction_->Evaluate(next, outputs, scratch);
    surprise_ += Logistic(outputs[0]) / 3;
  }
  if (data_.rows() > kMostRows) Thin();
}

// Drops every other row, but no termination while those are few.
void TerminationModel::Thin() {
  const int n = observations_.size();
  const Vector labels = Matrix(data_.Cols(n, 1)).values();
  const bool few = std::count(labels.begin(), labels.end(), 1.0) < data_.rows() / 4;
  std::vector<int> kept;
  for (int i = 0; i < data_.rows(); ++i) {
    if (i % 2 == 0 || (few && labels[i] > 0)) kept.push_back(i);
  }
  data_ = SelectRows(data_, kept);
}

// The row of a final reward that is far from all the others, though its state is not; or −1. A goal
// pays more than a fall too, but it lies apart from the falls.
int TerminationModel::WildRow(double usual_reward) const {
  constexpr int kLeastOthers = 4, kMostCompared = 200;
  constexpr double kFar = 4, kApart = 2;
  const int n = observations_.size();
  std::vector<int> ends = Ends();
  if (std::ssize(ends) <= kLeastOthers) return -1;
  const auto reward = [&](int row) { return data_(row, n + 1); };
  std::ranges::sort(ends, {}, reward);
  if (reward(ends[1]) - reward(ends[0]) > reward(ends.back()) - reward(ends.end()[-2]))
    std::ranges::reverse(ends);
  const int suspect = ends.back();
  ends.pop_back();
  const double scale =
      std::max({usual_reward, std::abs(reward(ends[0])), std::abs(reward(ends.back()))});
  if (std::abs(reward(suspect) - reward(ends.back())) <= kFar * scale) return -1;

  const Matrix points =
      TransformColumns(StandardColumns(observations_, data_.Cols(0, n)), data_.Cols(0, n));
  const auto nearest = [&](int row) {
    double least = std::numeric_limits<double>::infinity();
    for (const int other : ends) {
      if (other != row) least = std::min(least, SquaredDistance(points[row], points[other]));
    }
    return std::sqrt(least);
  };
  Vector usual;
  for (const int i : EvenlySpaced(static_cast<int>(ends.size()), kMostCompared))
    usual.push_back(nearest(ends[i]));
  return nearest(suspect) <= kApart * Quantile(usual, 0.75) ? suspect : -1;
}

void TerminationModel::BoundRewards(double usual_reward) {
  const int n = observations_.size();
  wild_row_ = WildRow(usual_reward);
  if (!std::exchange(has_outlier_, wild_row_ >= 0) && !has_outlier_) return;
  least_reward_ = std::numeric_limits<double>::infinity(), most_reward_ = -least_reward_;
  for (int i = 0; i < data_.rows(); ++i) {
    if (data_(i, n) == 0 || i == wild_row_) continue;
    least_reward_ = std::min(least_reward_, data_(i, n + 1));
    most_reward_ = std::max(most_reward_, data_(i, n + 1));
  }
}

void TerminationModel::Refit(bool avoided) {
  surprise_ = 0;
  if (least_reward_ > most_reward_) return;
  const int n = observations_.size();
  const Matrix states(data_.Cols(0, n));
  const auto [features, prior_mean, distance] = MakeFeatures(observations_, states, avoided, seed_);
  const Matrix phi = (*features)(states);

  Matrix weights(kOutputs, phi.cols());
  Copy(FitLogistic(phi, data_.Cols(n, 1), prior_mean), weights[0]);
  weights(1, 0) = least_reward_ / phi(0, 0);
  Copy(distance, weights[2]);

  constexpr int kMostEndsToDoubt = 8;
  std::vector<int> ends = Ends();
  std::erase(ends, wild_row_);
  const bool doubts =
      most_reward_ < 0 && std::ssize(ends) <= kMostEndsToDoubt && RewardsLeadToEnds();
  if (ends.empty() || (least_reward_ == most_reward_ && !doubts))
    return prediction_.emplace(features, kOutputs).SetWeights(weights);

  // A reward is expected to be the least, unless a better one was earned nearby.
  const FeaturePtr near = EndFeatures(observations_, states, ends);
  Matrix gains = SelectRows(data_.Cols(n + 1, 1), ends);
  for (double& gain : gains.mutable_values()) gain -= least_reward_;
  Posterior rewards(near->size(), 1e-3, {1});
  rewards.AddRows((*near)(SelectRows(states, ends)), gains);
  Matrix all(kOutputs + (doubts ? near->size() : 0), phi.cols() + near->size());
  Copy(weights, all);
  Copy(rewards.Mean(), all.Rows(1, 1).Cols(phi.cols(), near->size()));
  for (int i = kOutputs; i < all.rows(); ++i) all(i, phi.cols() + i - kOutputs) = 1;
  prediction_.emplace(Concatenate({features, near}), all.rows()).SetWeights(all);
}

// Whether the steps just before the ends earned more than others do.
bool TerminationModel::RewardsLeadToEnds() const {
  const int n = observations_.size();
  Vector last, all;
  for (int i = 0; i + 1 < data_.rows(); ++i) {
    if (data_(i, n) > 0) continue;
    all.push_back(data_(i, n + 1));
    if (data_(i + 1, n) > 0) last.push_back(data_(i, n + 1));
  }
  if (last.empty()) return false;
  const double mean = Mean(all);
  for (double& reward : all) reward -= mean;
  return Mean(last) - mean > RootMeanSquare(all) / 2;
}

std::vector<int> TerminationModel::Ends() const {
  std::vector<int> ends;
  for (int i = 0; i < data_.rows(); ++i) {
    if (data_(i, observations_.size()) > 0) ends.push_back(i);
  }
  return ends;
}

Record TerminationModel::Save() const {
  Record record;
  record.Set("data", data_);
  record.Set("numbers", Vector{surprise_, least_reward_, most_reward_});
  if (has_outlier_) record.Set("outlier", true);
  if (!prediction_) return record;
  record.Set("features", prediction_->features()->Save());
  record.Set("weights", prediction_->weights());
  return record;
}

void TerminationModel::Restore(const Record& record) {
  data_ = record.GetMatrix("data", -1, data_.cols());
  const Vector& numbers = record.GetVector("numbers", 3);
  surprise_ = numbers[0], least_reward_ = numbers[1], most_reward_ = numbers[2];
  has_outlier_ = record.Has("outlier");
  if (!record.Has("weights")) return;
  const Matrix& weights = record.GetMatrix("weights");
  prediction_.emplace(LoadFeatures(record.GetChild("features")), std::max(kOutputs, weights.rows()))
      .SetWeights(weights);
  Require(prediction_->features()->inputs() == observations_.size(),
          "the saved model of termination does not fit the observations");
}

}  // namespace knr
