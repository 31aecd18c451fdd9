#include "knr/experiment/teacher.h"

#include "core/require.h"
#include "knr/core/repeated.h"
#include "knr/core/tracking.h"
#include "knr/experiment/mpc.h"

namespace knr {

ImitationProblem AgentAsTeacher(const Agent& agent, int steps, DynamicsPtr dynamics) {
  const Agent frozen = agent.Frozen();
  const Model& model = frozen.model();
  Require(model.transitions() > 0, "the agent has learned nothing yet");
  Require(model.history().length() == 0 && frozen.problem().max_change.empty(),
          "the agent remembers earlier steps (model.history, model.delay or max_change), so its "
          "control is no function of the observation");
  const auto* tracking = dynamic_cast<const TrackingCost*>(frozen.problem().cost.get());
  Require(!tracking || tracking->reference().rows() == 1,
          "the agent follows a moving reference, so its control is no function of the observation");

  // The cost already holds the critic's value, and sums over a held control.
  const auto task = std::make_shared<Task>(frozen.problem(), model.MeanDynamics(), nullptr);
  task->problem.cost = frozen.MeanCost();
  task->problem.steps = kMaxSteps;
  const auto make_expert = [task, options = frozen.options().planner,
                            make = frozen.planner_factory(),
                            policy = frozen.world()->policy()](std::uint64_t seed) -> Expert {
    const std::shared_ptr<Planner> planner = make(task->problem.controls, options);
    planner->Reset(seed);
    const auto mpc =
        std::make_shared<MpcController>(*task, *planner, nullptr, MpcOptions{.policy = policy});
    return [task, planner, mpc](ConstMatrixRef x, int time, MatrixRef u) {
      Copy(mpc->ControlAt(x[0], task->problem.cost, time), u[0]);
    };
  };
  return {model.observations(), model.controls(),
          dynamics ? Repeated(std::move(dynamics), model.repeat()) : task->dynamics, make_expert,
          steps};
}

}  // namespace knr
