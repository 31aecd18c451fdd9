#pragma once

#include <cstdint>
#include <memory>

#include "knr/model/model.h"

namespace knr {

// All that a Learner believes at one moment: the posterior on the dynamics, and the reward, the
// termination and the critic where these are learned. It never changes, so it may be kept, and used
// from any thread.
class WorldModel {
 public:
  virtual ~WorldModel() = default;

  // With the cost of the present episode.
  virtual const Problem& problem() const = 0;
  virtual const Model& model() const = 0;
  // Maps of the state that plans start from: the critic's value, which ends a plan (lookahead.h),
  // and the policy's control, which starts one. They are null until the learner has a critic.
  virtual FeaturePtr value() const = 0;
  virtual FeaturePtr policy() const = 0;
  // For how many steps the model's rollouts lately stayed close to what then happened. It is −1
  // until that has been measured.
  virtual int trusted_steps() const = 0;
  // Whether there is a critic, and why.
  virtual Choice CriticChoice() const = 0;
  // Whether episodes have been seen to terminate, at the loss of further rewards.
  virtual bool SurvivalPays() const = 0;
  // How many wild observations and rewards were left out (docs/method.md).
  virtual std::int64_t outliers() const = 0;
  // How often the system was seen to change, so that the model forgot what came before.
  virtual int changes() const = 0;
  // Two world models of one learner are the same if this is.
  virtual std::int64_t revision() const = 0;

  // The cost to plan with, as far as it is known or learned. If it `explores`, it also pays for new
  // states while the rewards give no hint where to go. Its random draws follow from `seed`.
  virtual CostPtr MakeCost(bool explores, std::uint64_t seed) const = 0;

  // Makes dynamics of the model fit to plan on: it adds the memory of earlier steps to the state,
  // and the limit on the control's rate.
  DynamicsPtr ForPlanning(DynamicsPtr dynamics) const {
    return model().history().Close(std::move(dynamics), problem().max_change);
  }
};

using WorldModelPtr = std::shared_ptr<const WorldModel>;

}  // namespace knr
