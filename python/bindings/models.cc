// Feature maps, the posterior and its ball, and models.
#include "bindings.h"
#include "knr/model/model.h"
#include "model/radians.h"

namespace knr::python {
namespace {

using Map = std::shared_ptr<FeatureMap>;
Kernel KernelNamed(const std::string& name) {
  return WithSettings("", ModelOptions(), {{"kernel", name}}).kernel;
}

void BindMaps(py::module_& module) {
  module.def(
      "fourier_features",
      [](const Vector& lengthscales, int features, const std::string& kernel, std::uint64_t seed) {
        return Mutable(FourierFeatures(KernelNamed(kernel), lengthscales, features, seed));
      },
      "lengthscales"_a, "features"_a = 256, "kernel"_a = "gaussian", "seed"_a = 0,
      "Random Fourier features, with one lengthscale for each entry of (x, u).");
  module.def(
      "nystrom_features",
      [](const Vector& lengthscales, const Array& landmarks, const std::string& kernel) {
        return Mutable(NystromFeatures(KernelNamed(kernel), lengthscales, Matrix(Rows(landmarks))));
      },
      "lengthscales"_a, "landmarks"_a, "kernel"_a = "gaussian",
      "Nystrom features, with one landmark a row.");
  module.def(
      "linear_features", [](int inputs) { return Mutable(LinearFeatures(inputs)); }, "inputs"_a,
      "(1, z)");
  module.def(
      "polynomial_features",
      [](int inputs, int degree) { return Mutable(PolynomialFeatures(inputs, degree)); },
      "inputs"_a, "degree"_a, "Every monomial up to the degree.");
  module.def(
      "one_hot_features",
      [](const Vector& lower, const Vector& upper, const std::vector<int>& cells) {
        return Mutable(OneHotFeatures(lower, upper, cells));
      },
      "lower"_a, "upper"_a, "cells"_a, "The indicator of a cell of a grid.");
  module.def(
      "concatenate",
      [](const std::vector<Map>& maps) { return Mutable(Concatenate({maps.begin(), maps.end()})); },
      "maps"_a, "The features of each map, one after the other.");
  module.def(
      "scale", [](const Map& map, double factor) { return Mutable(Scale(map, factor)); }, "map"_a,
      "factor"_a, "Each feature times the factor.");
  module.def(
      "product", [](const Map& a, const Map& b) { return Mutable(Product(a, b)); }, "a"_a, "b"_a,
      "Every product of a feature of a with one of b.");
  module.def(
      "control_affine",
      [](const Map& map, int controls) { return Mutable(ControlAffine(map, controls)); },
      "of_state"_a, "controls"_a, "A map of the state, times (1, u).");
}

// A ball with a posterior of its own, so that it stays as it was made.
struct Ball {
  Ball(Posterior source, double delta, double bound)
      : posterior(std::move(source)), ball(posterior, delta, bound) {}
  Posterior posterior;
  ConfidenceBall ball;
};

void BindPosterior(py::module_& module) {
  using Held = Guarded<Posterior>;
  py::class_<Ball>(module, "ConfidenceBall",
                   "The weights W with ||(W - mean) L||^2 <= beta, in the spectral norm.")
      .def_property_readonly("beta", [](const Ball& self) { return self.ball.beta(); })
      .def(
          "squared_distance",
          [](const Ball& self, const Array& w) { return self.ball.SquaredDistance(Rows(w)); },
          "weights"_a)
      .def(
          "contains", [](const Ball& self, const Array& w) { return self.ball.Contains(Rows(w)); },
          "weights"_a);
  const auto getter = [](auto member) {
    return [member](Held& self) {
      return self.Get([&](const Posterior& posterior) { return (posterior.*member)(); });
    };
  };
  py::class_<Held>(module, "Posterior",
                   "Bayesian linear regression y = W phi + noise, with W as (outputs, features).")
      .def(py::init([](int features, double ridge, const Vector& noise) {
             return Held({features, ridge, noise}, 0);
           }),
           "features"_a, "ridge"_a, "noise"_a)
      .def(
          "add",
          [](Held& self, const Array& features, const Array& targets) {
            self.Run(
                [phi = Rows(features), y = Rows(targets)](Posterior& p) { p.AddRows(phi, y); });
          },
          "features"_a, "targets"_a, "Adds one observation for each row.")
      .def_property_readonly(
          "mean", [getter](Held& self) { return ToArray(getter(&Posterior::Mean)(self)); })
      .def_property_readonly(
          "noise",
          [getter](Held& self) { return ToArray(ConstVectorRef(getter(&Posterior::noise)(self))); })
      .def_property_readonly("count", getter(&Posterior::count))
      .def_property_readonly("information_gain", getter(&Posterior::InformationGain))
      .def_property_readonly("effective_dimension", getter(&Posterior::EffectiveDimension))
      .def_property_readonly("log_evidence", getter(&Posterior::LogEvidence))
      .def(
          "draw",
          [](Held& self, const py::object& seed) {
            Random random((py::hasattr(seed, "integers")
                               ? seed.attr("integers")(std::uint64_t{1} << 63)
                               : seed)
                              .cast<std::uint64_t>());
            return ToArray(self.Get([&](const Posterior& p) { return p.Draw(random); }));
          },
          "seed"_a, "A sample of W, from a whole number or a numpy.random.Generator.")
      .def(PickledAs<Held>("posterior", getter(&Posterior::Save),
                           [](const Record& record) { return Held(Posterior::Load(record), 0); }))
      .def(
          "leverages",
          [](Held& self, const Array& features) {
            return ToArray(ConstVectorRef(
                self.Get([phi = Rows(features)](const Posterior& p) { return p.Leverages(phi); })));
          },
          "features"_a, "For each row, the predictive variance over the noise's, less 1.")
      .def(
          "ball",
          [](Held& self, double delta, double bound) {
            return self.Get(
                [&](const Posterior& p) { return std::make_unique<Ball>(p, delta, bound); });
          },
          "delta"_a = 0.05, "weight_bound"_a = 0.0,
          "With no bound on the true weights, beta is an estimate.");
}

}  // namespace

void BindModels(py::module_& module) {
  BindMaps(module);
  BindPosterior(module);
  py::class_<Space>(module, "Space")
      .def(py::init(
          [](Vector lower, Vector upper, std::vector<int> angles, std::map<int, Vector> levels) {
            return Space{std::move(lower), std::move(upper), std::move(angles), std::move(levels)};
          }))
      .def_property_readonly("size", &Space::size)
      .def_readonly("lower", &Space::lower)
      .def_readonly("upper", &Space::upper)
      .def_readonly("levels", &Space::levels)
      .def_readwrite("angles", &Space::angles)
      .def("validate", &Space::Validate)
      .def("rest", &Space::Rest);
  py::class_<Prior>(module, "Prior")
      .def(py::init([](const Map& features, const std::shared_ptr<Dynamics>& nominal) {
        return Prior{features, nominal};
      }))
      .def_property(
          "features", [](const Prior& self) { return Mutable(self.features); },
          [](Prior& self, const Map& map) { self.features = map; })
      .def_property(
          "nominal", [](const Prior& self) { return Mutable(self.nominal); },
          [](Prior& self, const std::shared_ptr<Dynamics>& nominal) { self.nominal = nominal; })
      .def_readwrite("noise", &Prior::noise)
      .def_readwrite("weight_deviation", &Prior::weight_deviation)
      .def_readwrite("weight_bound", &Prior::weight_bound)
      .def_readwrite("scales", &Prior::scales);
  py::class_<Record>(module, "Record")
      .def_static("load", &Record::Load)
      .def("save", [](const Record& self, const std::filesystem::path& path,
                      const std::string& kind) { self.Save(path, kind); })
      .def_static("from_bytes",
                  [](const py::bytes& bytes, const std::string& kind) {
                    return Record::FromBytes(bytes, kind, "the pickle");
                  })
      .def("to_bytes", [](const Record& self,
                          const std::string& kind) { return py::bytes(self.ToBytes(kind)); })
      .def("space", &Record::GetSpace)
      .def("settings", &Record::GetSettings)
      .def("set", py::overload_cast<const std::string&, const Settings&>(&Record::Set));

  py::class_<Choice>(module, "Choice")
      .def_readonly("name", &Choice::name)
      .def_readonly("value", &Choice::value)
      .def_readonly("reason", &Choice::reason)
      .def_readonly("option", &Choice::option);

  using Held = Guarded<Model>;
  py::class_<Held>(module, "Model")
      .def(py::init([](const Space& observations, const Space& controls, const Prior& prior,
                       const Settings& settings, std::uint64_t seed, int threads) {
        ModelOptions options = WithSettings("model", ModelOptions::ForLogs(), settings);
        options.poll = CheckSignals;
        return Held({observations, controls, prior, options, seed}, threads);
      }))
      .def(py::init([](const Record& record, const Prior& prior) {
        return Held(Model::Load(record, prior), 0);
      }))
      .def("fit",
           [](Held& self, const Array& x, const Array& u, const Array& next) {
             self.Run([x = Rows(x), u = Rows(u), next = Rows(next)](Model& model) {
               model.Fit(x, u, next);
               RequireRadians(model.observations(), x, u, next,
                              "Convert it, or leave it out of `angles` if it does not repeat");
             });
           })
      .def("predict",
           [](Held& self, const Array& x, const Array& u) {
             const Prediction result = self.Get(
                 [x = Rows(x), u = Rows(u)](const Model& model) { return model.Predict(x, u); });
             return py::make_tuple(ToArray(result.mean), ToArray(result.deviation));
           })
      .def("simulate",
           [](Held& self, const Array& first, const Array& u) {
             const Prediction result =
                 self.Get([first = Rows(first), u = Rows(u)](const Model& model) {
                   return model.Simulate(first, u);
                 });
             return py::make_tuple(ToArray(result.mean), ToArray(result.deviation));
           })
      .def("structure",
           [](Held& self) {
             return self.Get([](const Model& model) {
               return std::tuple(model.history().steps(), model.history().delay(),
                                 model.findings().control_shift, model.repeat());
             });
           })
      .def("noise",
           [](Held& self) {
             const NoiseLevels noise = self.Get([](const Model& model) { return model.noise(); });
             return py::make_tuple(ToArray(noise.process), ToArray(noise.sensor));
           })
      .def("record",
           [](Held& self) { return self.Get([](const Model& model) { return model.Save(); }); })
      .def("choices",
           [](Held& self) { return self.Get([](const Model& model) { return model.Choices(); }); })
      .def("outliers",
           [](Held& self) { return self.Get([](const Model& model) { return model.outliers(); }); })
      .def("spaces",
           [](Held& self) {
             return self.Get([](const Model& model) {
               return std::tuple(model.observations(), model.controls(), model.history().size());
             });
           })
      .def("features",
           [](Held& self) {
             return self.Get([](const Model& model) { return Mutable(model.features()); });
           })
      .def("posterior",
           [](Held& self) {
             return self.Get(
                 [](const Model& model) { return Guarded<Posterior>(model.posterior(), 0); });
           })
      .def("dynamics", [](Held& self) {
        return self.Get(
            [](const Model& model) -> std::shared_ptr<Dynamics> { return model.MeanDynamics(); });
      });
}

}  // namespace knr::python
