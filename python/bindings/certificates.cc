#include "bindings.h"
#include "knr/certificates/bounds.h"
#include "knr/certificates/certificate.h"

namespace knr::python {

void BindCertificates(py::module_& module) {
  using Map = std::shared_ptr<FeatureMap>;
  py::class_<Certificate>(module, "Certificate")
      .def(py::init([](const std::vector<Array>& states, const std::vector<Vector>& times,
                       const Settings& settings, std::uint64_t seed, const Vector& equilibrium,
                       const Map& features, const Array& safe, const Array& unsafe, int threads) {
        const CertifyOptions options = WithSettings("certify",
                                                    CertifyOptions{.seed = seed,
                                                                   .equilibrium = equilibrium,
                                                                   .features = features,
                                                                   .safe = Matrix(Rows(safe)),
                                                                   .unsafe = Matrix(Rows(unsafe)),
                                                                   .poll = CheckSignals},
                                                    settings);
        std::vector<Path> paths(states.size());
        for (size_t i = 0; i < paths.size(); ++i) {
          Matrix x(Rows(states[i]));
          // A single list of one number is the time step.
          paths[i] = times.size() == 1 && times[0].size() == 1 ? EvenPath(std::move(x), times[0][0])
                                                               : Path{std::move(x), times.at(i)};
        }
        return Compute(threads, [&] { return Certify(paths, options); });
      }))
      .def(py::init([](const std::filesystem::path& path, const Map& custom) {
        return Certificate::Load(path, custom);
      }))
      .def("figures", [](const Certificate& self) { return self.claim.Figures(); })
      .def("statement", [](const Certificate& self) { return self.claim.Statement(); })
      .def_readonly("equilibrium", &Certificate::equilibrium)
      .def_readonly("offenders", &Certificate::offenders)
      .def_readonly("repeats", &Certificate::repeats)
      .def_readonly("tried", &Certificate::tried)
      .def("value", [](const Certificate& self,
                       const Array& x) { return ToArray(ConstVectorRef(self.Value(Rows(x)))); })
      .def("save", &Certificate::Save);

  module.def("binomial_bound", &BinomialBound, "violations"_a, "count"_a, "delta"_a = 0.01,
             "The exact bound on the chance of a violation, from a holdout.");
  module.def("chernoff_bound", &ChernoffBound, "violations"_a, "count"_a, "delta"_a = 0.01,
             "The same by Chernoff's bound, which is never tighter.");
  module.def("convex_program_bound", &ConvexProgramBound, "parameters"_a, "count"_a,
             "delta"_a = 0.01,
             "The bound for the exact optimum of a convex program that was fixed beforehand.");
  module.def("failing_radius", &FailingRadius, "error_bound"_a, "volume"_a, "dimensions"_a,
             "The largest ball of failing starts, if starts are uniform on a set of this volume.");
}

}  // namespace knr::python
