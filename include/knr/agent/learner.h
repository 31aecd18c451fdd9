#pragma once

#include "knr/agent/agent_options.h"
#include "knr/agent/world_model.h"
#include "knr/core/indirect.h"

namespace knr {

class Background;

// Takes in transitions, decides what to refit and when, and hands out world models. A copy is cheap
// until either of the two learns.
class Learner {
 public:
  Learner(Problem problem, const AgentOptions& options);
  Learner(const Learner& other);
  Learner(Learner&& other) noexcept;
  Learner& operator=(const Learner& other);
  Learner& operator=(Learner&& other) noexcept;
  ~Learner();

  // Ends the last episode, and makes the fits that are due. A `cost` replaces the problem's.
  void BeginEpisode(CostPtr cost = nullptr);
  // Throws if a step has the wrong sizes, or an entry that is not finite. Only a problem that has a
  // cost may leave the reward as NaN.
  void Check(const Transition& step) const;
  // Throws if the problem's cost is finite neither here nor at some random states. Each cost is
  // tried once.
  void CheckCost(ConstVectorRef observation);
  // Checks the step, learns from it, and moves on. Its `time` is not read.
  void Observe(const Transition& step);
  // Makes the fits that are due, and returns whether that may have changed how far to plan.
  bool Refine();
  // Takes in the transitions that were held back.
  void EndEpisode();

  // See Agent for these two.
  void AddEpisode(ConstMatrixRef observations, ConstMatrixRef controls, ConstVectorRef rewards,
                  bool terminated);
  void SetModel(Model model);
  // From now on it follows the steps of an episode, but learns nothing.
  void Freeze();

  // From now until the episode ends, it learns on a thread of its own. Observe is then quick, and
  // Refine only takes over a newer model, if there is one.
  void LearnInBackground();
  // A copy that follows the steps of this episode, and learns nothing.
  Learner Follower() const;

  // See Agent::SetReference.
  void SetReference(Matrix rows, CostPtr cost);
  // Takes a terminal cost at the reference of so many steps of the model from now.
  void EndPlansAfter(int steps);

  // While someone holds it, the next step of learning copies it, in O(D²) and the size of the data.
  WorldModelPtr world() const;
  // Whether the model has too few transitions to plan on.
  bool warming_up() const;
  // In steps of the model, since the episode began.
  int time() const;
  // The state to plan from: the observation (filtered, if the sensors are noisy), then the memory,
  // then the last control if the control's rate is limited.
  Vector PlanningState(ConstVectorRef observation) const;
  // Under model.repeat, the control that must be applied again; otherwise empty.
  const Vector& held_control() const;
  // Moves a control into its space, and to within max_change of the last one.
  void Limit(VectorRef control) const;

  // Adds to, and reads from, the record of an agent. `code` is as for Model::Load.
  void Save(Record& record) const;
  void Restore(const Record& record, const Prior& code);

 private:
  // Looks for a better structure. If there is one it learns all steps again, and returns true.
  bool Review();
  // A new learner with this history, delay and repeat, which looks for no other.
  Learner Unwatched(const ModelOptions& structure) const;
  // Takes what the other has learned in place of its own.
  void TakeOver(Learner other);

  // Takes all of the other's state, but keeps its own cost.
  void Become(Learner other);
  void SetCost(CostPtr cost);

  struct State;
  Indirect<State> state_;
  std::unique_ptr<Background> background_;
};

}  // namespace knr
