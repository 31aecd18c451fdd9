// A step takes a microsecond, so these keep the GIL and are called with no Python in between.
#include "bindings.h"
#include "knr/adaptive/adaptive_controller.h"

namespace knr::python {
namespace {

using Optional = std::optional<Array>;

ConstVectorRef ValuesOrNone(const Optional& array) {
  return array ? Values(*array) : ConstVectorRef();
}

// A vector is the column of a single control.
ConstMatrixRef Columns(const Optional& array) {
  if (!array) return {};
  return array->ndim() == 1 ? AsColumn(Values(*array)) : Rows(*array);
}

}  // namespace

void BindAdaptive(py::module_& module) {
  using Map = std::shared_ptr<FeatureMap>;
  py::class_<AdaptiveController>(module, "AdaptiveController")
      .def(py::init([](const Map& features, const Space& controls, const Optional& b, bool shared,
                       bool gain, const Settings& settings) {
        return AdaptiveController({features, controls, Matrix(Columns(b)), shared, gain},
                                  WithSettings("", AdaptiveOptions(), settings));
      }))
      .def(py::init([](const std::filesystem::path& path, const Map& custom) {
        return AdaptiveController::Load(path, custom);
      }))
      .def(
          "act",
          [](AdaptiveController& self, const Array& z, const Optional& nominal) {
            return ToArray(self.Act(Values(z), ValuesOrNone(nominal)));
          },
          "z"_a, "nominal"_a = py::none(),
          "The nominal control plus the correction at z, within the bounds.")
      .def(
          "observe",
          [](AdaptiveController& self, const Array& next, const Array& predicted, const Optional& b,
             const Optional& gradient, const Optional& applied) {
            self.Observe({Values(next), Values(predicted), Columns(b), ValuesOrNone(gradient),
                          ValuesOrNone(applied)});
          },
          "next_state"_a, "predicted"_a, "input_matrix"_a = py::none(),
          "lyapunov_gradient"_a = py::none(), "applied"_a = py::none(),
          "Learns from the last step. `predicted` is the nominal model's next state under the "
          "control really applied.")
      .def_property_readonly("weights",
                             [](const AdaptiveController& self) { return ToArray(self.weights()); })
      .def("save", &AdaptiveController::Save, "path"_a);
}

}  // namespace knr::python
