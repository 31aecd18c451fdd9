#include "bindings.h"
#include "knr/experiment/teacher.h"
#include "knr/export/export.h"
#include "knr/imitation/imitate.h"

namespace knr::python {
namespace {

using Map = std::shared_ptr<FeatureMap>;

ImitateOptions Options(const Settings& settings, std::uint64_t seed, const Map& features) {
  return WithSettings("imitate",
                      ImitateOptions{.seed = seed, .features = features, .poll = CheckSignals},
                      settings);
}

}  // namespace

// The user's functions of one batch come as feature maps.
void BindImitation(py::module_& module) {
  module.def("export_to_c",
             [](const std::filesystem::path& file, const std::string& name,
                const std::filesystem::path& folder) { ExportToC(file, name).Save(folder); });
  py::class_<LearnedPolicy>(module, "Policy")
      .def(py::init([](const std::filesystem::path& path, const Map& custom) {
        return LearnedPolicy::Load(path, custom);
      }))
      .def(py::init([](const Space& observations, const Space& controls,
                       const std::shared_ptr<Dynamics>& step, const Map& expert,
                       const Array& starts, int horizon, const Map& features, const Map& lyapunov,
                       const Settings& settings, std::uint64_t seed, int threads) {
        const auto make_expert = [&](std::uint64_t) -> Expert {
          return [&, scratch = Scratch()](ConstMatrixRef x, int, MatrixRef u) mutable {
            expert->Evaluate(x, u, scratch);
          };
        };
        ImitateOptions options = Options(settings, seed, features);
        if (lyapunov)
          options.lyapunov = [&](ConstMatrixRef pairs) {
            return (*lyapunov)(Matrix(pairs)).values();
          };
        return Compute(threads, [&, rows = Rows(starts)] {
          return Imitate({observations, controls, step, make_expert, horizon, 0}, rows, options);
        });
      }))
      .def(py::init([](const Space& observations, const Space& controls, const Array& x,
                       const Array& u, const Map& features, const Settings& settings,
                       std::uint64_t seed, int threads) {
        return Compute(threads, [&, x = Rows(x), u = Rows(u)] {
          return Clone(observations, controls, x, u, Options(settings, seed, features));
        });
      }))
      .def(py::init([](HeldController& teacher, const std::shared_ptr<Dynamics>& step,
                       const Array& starts, int horizon, const Map& features,
                       const Settings& settings, std::uint64_t seed) {
        return teacher.Get([&, rows = Rows(starts)](const std::shared_ptr<Controller>& held) {
          const auto* agent = dynamic_cast<const Agent*>(held.get());
          if (!agent) throw Error("only an agent that plans on a model can be distilled");
          return Imitate(AgentAsTeacher(*agent, horizon, step), rows,
                         Options(settings, seed, features));
        });
      }))
      .def(
          "__call__",
          [](const LearnedPolicy& self, const Array& x) {
            return x.ndim() == 1 ? ToArray(self(AsRow(Values(x)))[0]) : ToArray(self(Rows(x)));
          },
          "x"_a, "The controls for one observation, or for each row of a batch.")
      .def("save",
           py::overload_cast<const std::filesystem::path&>(&LearnedPolicy::Save, py::const_),
           "path"_a);
}

}  // namespace knr::python
