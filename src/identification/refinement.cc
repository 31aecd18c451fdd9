#include "refinement.h"

#include "clues.h"
#include "core/linalg.h"
#include "core/minimize.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

// How many neighbouring values count as one: the sum of their autocorrelations, up to the first
// that is not positive.
double CorrelationTime(ConstVectorRef values) {
  const double squares = Dot(values, values);
  double time = 1;
  for (size_t lag = 1, step = 1; lag < values.size() / 4 && squares > 0;
       lag += step, step = 1 + lag / 8) {
    const double correlation =
        Dot(values.subspan(lag), values.first(values.size() - lag)) / squares;
    if (correlation <= 0) break;
    time += 2 * correlation * static_cast<double>(step);
  }
  return time;
}

// The Gauss-Newton step of [JᵀJ | Jᵀr], which is left factorised. Empty on failure.
Vector Step(Matrix& normal) {
  constexpr double kJitter = 1e-12;
  const int size = normal.rows();
  for (int i = 0; i < size; ++i) normal(i, i) *= 1 + kJitter;
  if (!Cholesky(normal)) return {};
  Matrix step = Transposed(normal.Cols(size, 1));
  SolveUpperTransposed(normal.Cols(0, size), step);
  for (double& entry : step.mutable_values()) entry = -entry;
  return step.values();
}

}  // namespace

Refinement::Refinement(History history, Dictionary dictionary, DynamicsPtr nominal,
                       Envelope envelope, Transitions data, std::function<void()> poll)
    : history_(std::move(history)),
      dictionary_(std::move(dictionary)),
      nominal_(std::move(nominal)),
      envelope_(std::move(envelope)),
      data_(std::move(data)),
      poll_(std::move(poll)),
      weights_(history_.observations(), dictionary_.features->size()) {}

DynamicsPtr Refinement::Dynamics(const Matrix& weights) const {
  auto dynamics = std::make_shared<FeatureDynamics>(features(), nominal_, envelope_.states);
  dynamics->SetEnvelope(envelope_);
  dynamics->SetWeights(weights);
  return dynamics;
}

// Scales the innovations so that their squares sum to the number of independent ones. Errors of a
// free run persist, and would otherwise pass for far more evidence than they are.
bool Refinement::Weigh(const NoiseLevels& assumed) {
  constexpr double kFree = 1.002;
  pass_.emplace(history_, Dynamics(weights_), assumed, data_);
  errors_ = ColumnSizes(pass_->innovations());
  for (double& error : errors_) error = std::max(error, 1e-30);
  scales_ = Matrix(data_.size(), weights_.rows());
  independent_ = 0;
  ran_free_ = true;
  const Vector changes = ColumnSizes(data_.Changes(history_.observation_space()));
  for (int j = 0; j < scales_.cols(); ++j) {
    Vector whitened(data_.size());
    for (int i = 0; i < data_.size(); ++i) {
      scales_(i, j) = 1 / std::sqrt(pass_->variances()(i, j));
      whitened[i] = scales_(i, j) * pass_->innovations()(i, j);
    }
    const double usual = Median(Matrix(pass_->variances().Cols(j, 1)).values());
    ran_free_ &= usual < kFree * Square(assumed.sensor[j]);
    // Single precision can tell no smaller error.
    const double size = std::hypot(RootMeanSquare(whitened), 1e-5 * changes[j] / std::sqrt(usual));
    const double time = CorrelationTime(whitened);
    for (int i = 0; i < data_.size(); ++i)
      scales_(i, j) *= size > 0 ? 1 / (size * std::sqrt(time)) : 0;
    independent_ += data_.size() / time;
  }
  linearized_at_ = {};
  return std::isfinite(Run(weights_, true));
}

// The slopes of the filter's state by W are carried along with the state.
double Refinement::Run(const Matrix& weights, bool linearize) {
  constexpr int kBlock = 384;
  if (weights == linearized_at_) return linearized_squares_;
  if (poll_) poll_();
  const int n = weights.rows(), m = history_.controls(), size = linearize ? parameters() : 0;
  Filter filter(history_, Dynamics(weights), {Vector(n), Vector(n)});
  Matrix slopes(filter.size(), size), carried = slopes, phi(1, weights.cols());
  Matrix block(0, size + 1);
  if (linearize) normal_ = Matrix(size, size + 1);
  Vector row(size + 1);
  Scratch scratch;
  double squares = 0;
  for (int i = 0; i < data_.size(); ++i) {
    if (data_.Starts(i)) filter.Start(data_.x[i], data_.u[i].subspan(m)), Fill(slopes, 0);
    filter.Move(data_.u[i].first(m));
    if (linearize) {
      filter.Linearize();
      filter.Carry(filter.slopes(), slopes, carried);
      std::swap(slopes, carried);
      features()->Evaluate(AsRow(filter.inputs()), phi, scratch);
      for (int j = 0; j < n; ++j) {
        // A state that was stopped at its bound does not depend on W.
        const double x = filter.x()[j];
        if (x == envelope_.states.lower[j] || x == envelope_.states.upper[j]) continue;
        for (const int k : filter.Pushed(j)) {
          const VectorRef own = slopes[k].subspan(static_cast<size_t>(j) * phi.cols(), phi.cols());
          std::ranges::transform(own, phi[0], own.begin(), std::plus());
        }
      }
    }
    filter.Correct(data_.next[i], pass_->gains(i));
    for (int j = 0; j < n; ++j) squares += Square(scales_(i, j) * filter.innovations()[j]);
    for (int j = 0; linearize && j < n; ++j) {
      Copy(slopes[j], row);
      AddProduct(-1, AsColumn(pass_->gains(i)[j]), AsRow(row).Cols(0, size), slopes);
      row[size] = -filter.innovations()[j];
      for (double& entry : row) entry *= scales_(i, j);
      block.AppendRow(row);
    }
    if (linearize && (block.rows() >= kBlock || i + 1 == data_.size())) {
      AddGram(block, normal_);
      block.Resize(0);
    }
  }
  if (linearize) linearized_at_ = weights, linearized_squares_ = squares;
  return squares;
}

Matrix Refinement::Normal(ConstVectorRef at) const {
  Matrix normal = normal_;
  for (int i = 0; i < parameters(); ++i) {
    normal(i, i) += precisions_[i];
    normal(i, parameters()) += precisions_[i] * at[i];
  }
  return normal;
}

// MacKay's rule on the linearised problem: a group's variance is the sum of its squared weights,
// over the number of them that the data determines.
void Refinement::FitPrior(bool gradual) {
  constexpr int kRounds = 20;
  // A weight that was dropped at once could upset a run in ways that the slopes do not show.
  const double kept = gradual ? 0.1 : 0;
  constexpr double kWidest = 10, kNarrowest = 1e-9;  // in sizes of the state's change
  const int size = parameters(), count = weights_.cols();
  const Vector& now = weights_.values();
  Vector changes = ColumnSizes(data_.Changes(history_.observation_space(), nominal_.get()));
  for (double& change : changes) change = std::max(change, 1e-30);
  precisions_.resize(size);
  for (int i = 0; i < size; ++i) precisions_[i] = 1 / Square(changes[i / count]);
  for (int round = 0; round < kRounds; ++round) {
    Matrix normal = Normal(now);
    const Vector slopes = Matrix(normal.Cols(size, 1)).values(), step = Step(normal);
    if (step.empty()) break;
    const Matrix covariance = CholeskyInverse(normal.Cols(0, size));
    Vector determined(size), sums(size);
    double left = linearized_squares_ + Dot(slopes, step), fitted = 0;
    for (int i = 0; i < size; ++i) {
      const int group = i / count * count + dictionary_.groups[i % count];
      const double share = std::clamp(1 - precisions_[i] * covariance(i, i), 0.0, 1.0);
      determined[group] += share, fitted += share;
      sums[group] += Square(now[i] + step[i]);
      left += precisions_[i] * (Square(now[i]) - Square(now[i] + step[i]));
    }
    // The errors that the step will leave are what the prior must be weighed against.
    const double variance =
        std::clamp(left / std::max(independent_ - fitted, independent_ / 2), 1e-10, 1.0);
    for (int i = 0; i < size; ++i) {
      const int group = i / count * count + dictionary_.groups[i % count];
      const double deviation =
          std::sqrt(sums[group] / std::max(determined[group], 1e-9) + kept * Square(now[i]));
      const double change = changes[i / count];
      precisions_[i] =
          variance / Square(std::clamp(deviation, kNarrowest * change, kWidest * change));
    }
  }
}

bool Refinement::Fit(const NoiseLevels& assumed) {
  const bool linear = !assumed.has_sensor_noise();
  for (int round = 0; round < 2; ++round) {
    if (!Weigh(assumed)) return false;
    // The prior is fitted near a minimum, where the linearised problem is a true picture.
    if (linear || round > 0 || precisions_.empty()) FitPrior(!linear);
    Descend();
  }
  return true;
}

void Refinement::Descend() {
  Matrix tried = weights_;
  MinimizeSquares(
      [&](ConstVectorRef at, MatrixRef normal) {
        Copy(at, tried.mutable_values());
        double sum = Run(tried, normal.rows > 0);
        for (int i = 0; i < parameters(); ++i) sum += precisions_[i] * Square(at[i]);
        if (normal.rows > 0) Copy(Normal(at), normal);
        return sum;
      },
      {.iterations = 10, .function_tolerance = 1e-3}, weights_.mutable_values());
}

}  // namespace knr
