#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <memory>
#include <optional>

#include "knr/core/controller.h"
#include "knr/core/error.h"
#include "knr/core/fields.h"
#include "knr/core/matrix.h"
#include "knr/core/threads.h"
#include "knr/io/record.h"

namespace knr::python {

namespace py = pybind11;
using namespace py::literals;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

void BindCallables(py::module_& module);
void BindModels(py::module_& module);
void BindIdentification(py::module_& module);
void BindTasks(py::module_& module);
void BindPlanner(py::module_& module);
void BindPlugins(py::module_& module);
void BindAgent(py::module_& module);
void BindExperiments(py::module_& module);
void BindAdaptive(py::module_& module);
void BindCertificates(py::module_& module);
void BindImitation(py::module_& module);

inline ConstVectorRef Values(const Array& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

inline ConstMatrixRef Rows(const Array& array) {
  if (array.ndim() != 2)
    throw Error("expected an array of two dimensions, not " + std::to_string(array.ndim()));
  return {array.data(), static_cast<int>(array.shape(0)), static_cast<int>(array.shape(1))};
}

inline Vector ToVector(const Array& array) { return {std::from_range, Values(array)}; }

inline Array ToArray(ConstVectorRef values) { return Array(std::ssize(values), values.data()); }

inline Array ToArray(ConstMatrixRef m) {
  Array array({m.rows, m.cols});
  Copy(m, {array.mutable_data(), m.rows, m.cols});
  return array;
}

template <typename Options>
Options WithSettings(std::string_view section, Options options, const Settings& settings) {
  FieldsOf(section, options).Set(settings);
  return options;
}

// An object that computes without the GIL, on threads of its own. Without the GIL nothing else
// would keep two Python threads, or a callback, from using it at once.
template <typename T>
class Guarded {
 public:
  Guarded(T value, int threads) : value_(std::move(value)), threads_(threads) {}

  template <typename Work>
  void Run(const Work& work) {
    if (busy_)
      throw std::runtime_error("this object is in use by another thread, or by its own callback");
    const std::unique_ptr<bool, void (*)(bool*)> release(&busy_, [](bool* busy) { *busy = false; });
    busy_ = true;
    const py::gil_scoped_release unlocked;
    threads_.Run([&] { work(value_); });
  }

  // The same, for work that returns something.
  template <typename Work>
  auto Get(const Work& work) {
    std::optional<decltype(work(value_))> result;
    Run([&](T& value) { result.emplace(work(value)); });
    return std::move(*result);
  }

 private:
  T value_;
  Threads threads_;
  bool busy_ = false;  // the GIL guards it
};

// Does the work without the GIL, on so many threads.
template <typename Work>
auto Compute(int threads, const Work& work) {
  return Guarded<int>(0, threads).Get([&](int) { return work(); });
}

// Lets Ctrl-C stop long work.
inline void CheckSignals() {
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// A Python object that C++ may hold, and drop, without the GIL.
template <typename Object>
std::shared_ptr<Object> Hold(const Object& object) {
  return {new Object(object), [](Object* held) {
            const py::gil_scoped_acquire locked;
            delete held;
          }};
}

// pybind11 holds no pointers to const. Nothing that is bound changes these objects.
template <typename T>
std::shared_ptr<T> Mutable(const std::shared_ptr<const T>& pointer) {
  return std::const_pointer_cast<T>(pointer);
}

// Python's pickling, through the bytes of a saved file.
template <typename T>
auto PickledAs(const char* kind, const auto& save, const auto& load) {
  return py::pickle(
      [=](const T& self) { return py::bytes(save(const_cast<T&>(self)).ToBytes(kind)); },
      [=](const py::bytes& bytes) { return load(Record::FromBytes(bytes, kind, "the pickle")); });
}

using HeldController = Guarded<std::shared_ptr<Controller>>;

}  // namespace knr::python
