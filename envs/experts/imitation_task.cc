#include "knr/envs/imitation_task.h"

namespace knr {

void ImitationTask::List(Fields& fields) {
  fields.Add("trajectories", trajectories_, 1, 1'000'000,
             "How many the expert is asked about, in all rounds together.");
  fields.Add("tests", tests_, 2, 1'000'000, "How many new starts the policy is tested on.");
}

Matrix DrawStarts(const ImitationTask::Setup& setup, std::uint64_t seed, std::string_view purpose,
                  int count) {
  Matrix starts;
  for (int i = 0; i < count; ++i) {
    Random random(seed, purpose, i);
    starts.AppendRow(setup.start(random));
  }
  return starts;
}

}  // namespace knr
