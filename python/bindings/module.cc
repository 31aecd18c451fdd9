#include <system_error>

#include "bindings.h"
#include "knr/cli/main.h"
#include "knr/experiment/outcome.h"

PYBIND11_MODULE(_core, module) {
  namespace py = pybind11;
#if PYBIND11_VERSION_HEX < 0x020C0000
  // Debian's pybind11 is this old. It would take the size of an array's entries from the wrong
  // place.
  if (std::stoi(py::module_::import("numpy").attr("__version__").cast<std::string>()) >= 2) {
    throw py::import_error(
        "this knr was built with a pybind11 before 2.12, which misreads the arrays of NumPy 2; "
        "install it with pip, in the environment of environment.yml");
  }
#endif
  module.attr("pybind11_version") = py::make_tuple(PYBIND11_VERSION_MAJOR, PYBIND11_VERSION_MINOR);
  module.attr("version") = knr::Version();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError, py::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  knr::python::BindCallables(module);
  knr::python::BindModels(module);
  knr::python::BindIdentification(module);
  knr::python::BindTasks(module);
  knr::python::BindPlanner(module);
  knr::python::BindPlugins(module);
  knr::python::BindAgent(module);
  knr::python::BindExperiments(module);
  knr::python::BindAdaptive(module);
  knr::python::BindCertificates(module);
  knr::python::BindImitation(module);
  module.def("main", [](const knr::Registry& registry, const std::vector<std::string>& program,
                        const std::vector<std::string>& words) {
    std::vector<const char*> argv = {"knr"};
    for (const std::string& word : words) argv.push_back(word.c_str());
    const py::gil_scoped_release unlocked;
    return knr::Main(registry, static_cast<int>(argv.size()), argv.data(), program);
  });
}
