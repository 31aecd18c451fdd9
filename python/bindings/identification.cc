// Models from recordings.
#include "bindings.h"
#include "identification/transitions.h"
#include "model/radians.h"

namespace knr::python {

void BindIdentification(py::module_& module) {
  module.def("identify", [](const std::vector<std::pair<Array, Array>>& arrays,
                            const Space& observations, const Space& controls, const Prior& prior,
                            const Settings& settings, std::optional<int> control_shift,
                            std::uint64_t seed, int threads) {
    IdentifyOptions options{WithSettings("model", ModelOptions::ForLogs(), settings), control_shift,
                            seed};
    options.model.poll = CheckSignals;
    std::vector<Recording> recordings;
    recordings.reserve(arrays.size());
    for (const auto& [x, u] : arrays) recordings.emplace_back(Matrix(Rows(x)), Matrix(Rows(u)));
    return Guarded<Model>(
        Compute(threads,
                [&] {
                  observations.Validate("states");
                  const Transitions steps = Pair(recordings, {{observations, controls, 0}});
                  RequireRadians(observations, steps.x, steps.u, steps.next,
                                 "Convert it, or leave it out of `angles` if it does not repeat");
                  return Identify(std::move(recordings), observations, controls, prior, options);
                }),
        threads);
  });
}

}  // namespace knr::python
