#pragma once

#include "knr/agent/world_model.h"
#include "tube.h"

namespace knr {

// Holds a model's predictions against what then happened. From that follow whether the model may
// act, how far from the fallback, and how its predictions must be corrected.
class TrackRecord {
 public:
  explicit TrackRecord(int observations)
      : offsets_(observations), calibration_{offsets_, offsets_, Vector(observations, 2)} {}

  void BeginEpisode() { dynamics_ = nullptr; }
  // At each step of the model. `control` led from the last state to this one. A trial is a run of
  // `trial_steps` that the model makes on its own.
  void Add(const WorldModel& world, ConstVectorRef state, ConstVectorRef control, int trial_steps);

  // The model's mean as plans use it, moved by what it has lately missed on average.
  const DynamicsPtr& dynamics() const { return dynamics_; }
  const Calibration& calibration() const { return calibration_; }
  // Whether its trials have gone well enough for it to take over.
  bool proven() const;
  // Whether the last observations left their bands.
  bool surprised() const;
  // How far its control may be from the fallback's, as a share of the controls' reach.
  double room() const { return room_; }

  Vector Save() const;
  void Restore(ConstVectorRef saved);

 private:
  void JudgeStep(const Model& model, ConstVectorRef state, const Vector& control);
  void Calibrate(int j, double error, double deviation, bool linear);
  void JudgeTrial(const Model& model, ConstVectorRef state, const Vector& control);

  Vector offsets_;  // the running mean of the errors
  Calibration calibration_;
  int judged_ = 0;                  // steps, since the model's step last changed its length
  int passed_ = 0, surprises_ = 0;  // each in a row
  double room_ = 0;

  DynamicsPtr dynamics_, trial_dynamics_;
  Vector state_, trial_state_, added_;  // added_ is the offset in dynamics_
  int repeat_ = 0, trial_left_ = 0;
};

}  // namespace knr
