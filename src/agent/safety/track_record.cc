#include "track_record.h"

#include "../feedback.h"
#include "core/linalg.h"
#include "knr/core/limits.h"
namespace knr {
namespace {

constexpr double kMemory = 0.05;  // the weight of the latest error in a running mean
constexpr int kTrialsToPass = 4, kSurprisesToHandBack = 4;  // each in a row

class Offset final : public Dynamics {
 public:
  Offset(DynamicsPtr inner, Vector offsets)
      : Dynamics(inner->states(), inner->controls()),
        inner_(std::move(inner)),
        offsets_(std::move(offsets)) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    inner_->Step(x, u, next, scratch);
    std::ranges::transform(next, offsets_, next.begin(), std::plus());
  }
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override {
    inner_->Linearize(x, u, jacobian, scratch);
  }
  Batching batching() const override { return inner_->batching(); }
  bool differentiable() const override { return inner_->differentiable(); }
  std::span<const int> angles() const override { return inner_->angles(); }

 private:
  DynamicsPtr inner_;
  Vector offsets_;
};

Vector Stepped(const Dynamics& dynamics, const Vector& state, const Vector& control) {
  Vector next(state.size());
  Scratch scratch;
  dynamics.Step(state, control, next, scratch);
  return next;
}

}  // namespace

void TrackRecord::Add(const WorldModel& world, ConstVectorRef state, ConstVectorRef control,
                      int trial_steps) {
  const Model& model = world.model();
  if (repeat_ != model.repeat()) judged_ = 0;
  if (repeat_ != model.repeat() || state_.size() != state.size()) dynamics_ = nullptr;
  if (dynamics_) {
    const Vector applied(std::from_range, control);
    JudgeStep(model, state, applied);
    JudgeTrial(model, state, applied);
  }
  // A mean of errors that chance could give is no offset.
  added_ = offsets_;
  for (int j = 0; j < std::ssize(added_); ++j) {
    const double chance = 2 * kMemory * Square(calibration_.noise[j]);
    added_[j] *= Square(added_[j]) > chance ? 1 - chance / Square(added_[j]) : 0;
  }
  const std::shared_ptr<FeatureDynamics> mean = model.MeanDynamics();
  // A network's states are kept to their range, which would hide a plan's way past a limit.
  if (model.trained()) mean->SetEnvelope(model.seen().Get());
  const bool starts = !dynamics_ || trial_left_ == 0;
  dynamics_ = world.ForPlanning(std::make_shared<Offset>(mean, added_));
  state_.assign_range(state);
  repeat_ = model.repeat();
  if (starts) trial_dynamics_ = dynamics_, trial_state_ = state_, trial_left_ = trial_steps;
}

void TrackRecord::JudgeStep(const Model& model, ConstVectorRef state, const Vector& control) {
  constexpr double kBand = 5;       // in deviations
  constexpr double kTrifle = 0.01;  // of an observation's range; a smaller deviation counts as that
  constexpr double kFirstRoom = 0.1, kMostRoom = 2, kGrowth = 1.08;
  const int n = model.observations().size();
  const Vector predicted = Stepped(*dynamics_, state_, control), ranges = Ranges(model);
  const ConstVectorRef before = state_;
  const Vector inputs = Concatenated({control, before.subspan(n, model.history().size())});
  const Vector deviations = model.Predict(AsRow(before.first(n)), AsRow(inputs)).deviation.values();
  judged_ = std::min(judged_ + 1, kMaxSteps);
  bool outside = false;
  for (int j = 0; j < n; ++j) {
    double error = model.observations().Difference(j, state[j], predicted[j]);
    if (!std::isfinite(error)) continue;
    if (judged_ * kMemory >= 1) {  // the first errors only show what is usual
      const double expected =
          std::hypot(calibration_.noise[j], calibration_.Doubt(j, deviations[j]));
      const double band = kBand * std::max(expected, kTrifle * ranges[j]);
      outside |= std::abs(error) > band;
      error = std::clamp(error, -band, band);  // so that a glitch moves nothing far
    }
    offsets_[j] = std::lerp(offsets_[j], error + added_[j], kMemory);
    Calibrate(j, error, deviations[j], model.findings().features == "linear");
  }
  surprises_ = outside ? surprises_ + 1 : 0;
  room_ = !proven() ? 0 : std::clamp(room_ * (surprised() ? 0.5 : kGrowth), kFirstRoom, kMostRoom);
}

// A linear model that has proved itself is usually right beyond its data too, so the factor on its
// doubt sinks until errors say otherwise. Any other model is there since the system is not linear.
void TrackRecord::Calibrate(int j, double error, double deviation, bool linear) {
  constexpr double kUnusual = 2, kCaution = 2, kSinking = 0.98;
  constexpr double kUsualLeast = 0.2, kLeast = 0.1, kLeastUnlessLinear = 3, kMost = 10;
  double &noise = calibration_.noise[j], &usual = calibration_.usual[j],
         &factor = calibration_.factors[j];
  const double weight = std::max(kMemory, 1.0 / judged_);
  if (weight == kMemory && deviation > kUnusual * usual) {
    const double share =
        kCaution * (Square(error) - Square(noise)) / (Square(deviation) - Square(usual));
    factor = std::sqrt(std::max(0.0, std::lerp(Square(factor), share, 2 * kMemory)));
  } else if (proven() && factor > kUsualLeast) {
    factor *= kSinking;
  }
  factor = std::clamp(factor, linear ? kLeast : kLeastUnlessLinear, kMost);
  noise = std::sqrt(std::lerp(Square(noise), Square(error), weight));
  usual =
      std::lerp(usual, judged_ == 1 ? deviation : std::min(deviation, kUnusual * usual), weight);
}

// A trial is passed if it ends near the real state, as a share of each observation's range.
void TrackRecord::JudgeTrial(const Model& model, ConstVectorRef state, const Vector& control) {
  constexpr double kNear = 0.1, kNoises = 3;
  constexpr int kLeastRows = 100, kRowsAnInput = 5;
  if (proven()) return;
  if (AllFinite(trial_state_)) trial_state_ = Stepped(*trial_dynamics_, trial_state_, control);
  if (--trial_left_ > 0) return;
  const Vector ranges = Ranges(model);
  bool near = model.transitions() / kRowsAnInput >= model.history().Inputs().size();
  for (int j = 0; j < std::ssize(ranges); ++j) {
    near &= std::abs(model.observations().Difference(j, state[j], trial_state_[j])) <=
            std::max(kNear * ranges[j],
                     kNoises * std::hypot(model.posterior().noise()[j], model.noise().sensor[j]));
  }
  const bool must_wait = passed_ + 1 == kTrialsToPass && model.transitions() < kLeastRows;
  passed_ = !near ? 0 : must_wait ? passed_ : passed_ + 1;
}

bool TrackRecord::proven() const { return passed_ >= kTrialsToPass; }
bool TrackRecord::surprised() const { return surprises_ >= kSurprisesToHandBack; }

Vector TrackRecord::Save() const {
  return Concatenated(
      {offsets_, calibration_.noise, calibration_.usual, calibration_.factors,
       Vector{1.0 * judged_, 1.0 * repeat_, 1.0 * passed_, 1.0 * surprises_, room_}});
}

void TrackRecord::Restore(ConstVectorRef saved) {
  const size_t n = offsets_.size();
  const auto count = [](double value) {
    return value > 0 ? static_cast<int>(std::min(value, 1e9)) : 0;
  };
  for (Vector* part : {&offsets_, &calibration_.noise, &calibration_.usual, &calibration_.factors})
    part->assign_range(std::exchange(saved, saved.subspan(n)).first(n));
  for (int i = 0; int* counter : {&judged_, &repeat_, &passed_, &surprises_})
    *counter = count(saved[i++]);
  room_ = saved.back() > 0 ? saved.back() : 0;
}

}  // namespace knr
