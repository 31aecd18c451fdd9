// Python functions as Cost, Dynamics and FeatureMap. None asks to run by tiles, so each is called
// with whole batches, and only on the thread that called into the library: TBB's threads never wait
// for the GIL.
#include "bindings.h"
#include "core/differences.h"
#include "knr/core/cost.h"
#include "knr/core/dynamics.h"
#include "knr/features/feature_map.h"

namespace knr::python {
namespace {

// A batch as an array with one row a sample. It is stored by columns, as the batch is, which is
// also what x[:, i] reads fastest.
py::array_t<double, py::array::f_style> Gather(ConstBatch batch, int entries) {
  py::array_t<double, py::array::f_style> array({batch.samples, entries});
  for (int i = 0; i < entries; ++i) {
    const VectorRef column(array.mutable_data(0, i), batch.samples);
    for (int t = 0; t < batch.tiles(); ++t) Widen(batch.tile(t)[i], t, column);
  }
  return array;
}

// f(x, u), which must return `width` numbers for each row.
class Callback {
 public:
  Callback(const py::function& function, std::string name, int states, int controls, int width)
      : function_(Hold(function)),
        name_(std::move(name)),
        states_(states),
        controls_(controls),
        width_(width) {}

  void Call(ConstMatrixRef x, ConstMatrixRef u, MatrixRef result) const {
    if (x.rows == 0) return;
    const py::gil_scoped_acquire locked;
    const Array values = Invoke(ToArray(x.Cols(0, states_)), ToArray(u.Cols(0, controls_)));
    Copy({values.data(), x.rows, width_}, result);
  }

  // Calls take(values), with one row a sample.
  template <typename Take>
  void Call(ConstBatch x, ConstBatch u, const Take& take) const {
    const py::gil_scoped_acquire locked;
    const Array values = Invoke(Gather(x, states_), Gather(u, controls_));
    take(ConstMatrixRef{values.data(), x.samples, width_});
  }

  void Call(ConstBatch x, ConstBatch u, Batch result) const {
    Call(x, u, [&](ConstMatrixRef values) {
      for (int k = 0; k < values.rows; ++k) WriteSample(values[k], k, result);
    });
  }

  int width() const { return width_; }

 private:
  Array Invoke(const py::array& x, const py::array& u) const {
    const py::object result = (*function_)(x, u);
    Array values = Array::ensure(result);
    if (!values || result.is_none())
      throw py::type_error(name_ + " must return an array of numbers");
    const py::ssize_t rows = x.shape(0);
    if (values.ndim() < 1 || values.ndim() > 2 || values.shape(0) != rows ||
        values.size() != rows * width_) {
      throw Error(py::str("{} returned the shape {}; for {} rows it must return {}")
                      .format(name_, values.attr("shape"), rows,
                              width_ == 1 ? py::tuple(py::make_tuple(rows))
                                          : py::tuple(py::make_tuple(rows, width_))));
    }
    return values;
  }

  std::shared_ptr<py::function> function_;
  std::string name_;
  int states_, controls_, width_;
};

// Differences call a function at points that do not depend on its values. So they are taken twice:
// to note the points, and then with the answers of a single call.
class Tape {
 public:
  explicit Tape(const Callback& callback) : callback_(callback) {}

  void Call(ConstVectorRef x, ConstVectorRef u, VectorRef result) const {
    if (answers_.rows() > 0) return Copy(answers_[played_++].first(result.size()), result);
    x_.AppendRow(x);
    u_.AppendRow(u);
    Fill(result, 0);
  }

  template <typename Work>
  void Twice(const Work& work) {
    work();
    answers_ = Matrix(x_.rows(), callback_.width());
    callback_.Call(x_, u_, answers_);
    work();
  }

 private:
  const Callback& callback_;
  Matrix answers_;
  mutable Matrix x_, u_;
  mutable int played_ = 0;
};

struct TapedCost final : Cost {
  TapedCost(const Cost& like, const Callback& reward)
      : Cost(like.states(), like.controls(), {}), tape(reward) {}
  double Running(const Transition& step, Scratch&) const override {
    double reward = 0;
    tape.Call(step.x, step.u, {&reward, 1});
    return -reward;
  }
  Tape tape;
};

struct TapedDynamics final : Dynamics {
  TapedDynamics(const Dynamics& like, const Callback& step)
      : Dynamics(like.states(), like.controls()), tape(step) {}
  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    tape.Call(x, u, next);
  }
  Tape tape;
};

class PythonCost final : public Cost {
 public:
  // `terminal` is called as the reward is, but with no controls.
  PythonCost(const py::function& reward, int states, int controls,
             const std::optional<py::function>& terminal)
      : Cost(states, controls, {.terminal = terminal.has_value()}),
        reward_(reward, "reward", states, controls, 1),
        terminal_(terminal.value_or(reward), "terminal_reward", states, 0, 1) {}

  double Terminal(ConstVectorRef x, Scratch&) const override {
    Matrix reward(1, 1);
    if (uses().terminal) terminal_.Call(AsRow(x), AsRow(x), reward);
    return -reward(0, 0);
  }
  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch&) const override {
    if (!uses().terminal) return Fill(costs, 0);
    terminal_.Call(x, x, [&](ConstMatrixRef rewards) {
      for (int k = 0; k < rewards.rows; ++k) costs[k] = -rewards(k, 0);
    });
  }

  double Running(const Transition& step, Scratch&) const override {
    Matrix reward(1, 1);
    reward_.Call(AsRow(step.x), AsRow(step.u), reward);
    return -reward(0, 0);
  }
  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch&) const override {
    reward_.Call(step.x, step.u, [&](ConstMatrixRef rewards) {
      for (int k = 0; k < rewards.rows; ++k) costs[k] = -rewards(k, 0);
    });
  }
  void RunningGradient(ConstVectorRef z, int time, VectorRef gradient,
                       Scratch& scratch) const override {
    TapedCost taped(*this, reward_);
    taped.tape.Twice([&] { taped.RunningGradient(z, time, gradient, scratch); });
  }
  void RunningHessian(ConstVectorRef z, int time, MatrixRef hessian,
                      Scratch& scratch) const override {
    constexpr int kMostAtOnce = 64;  // the tape grows with the cube of this
    if (inputs() > kMostAtOnce) return Cost::RunningHessian(z, time, hessian, scratch);
    TapedCost taped(*this, reward_);
    taped.tape.Twice([&] { taped.RunningHessian(z, time, hessian, scratch); });
  }
  Batching batching() const override { return Batching::kRollout; }

 private:
  Callback reward_, terminal_;
};

class PythonDynamics final : public Dynamics {
 public:
  PythonDynamics(const py::function& step, const std::string& name, int states, int controls)
      : Dynamics(states, controls), step_(step, name, states, controls, states) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    step_.Call(AsRow(x), AsRow(u), AsMutableRow(next));
  }
  void StepRows(ConstMatrixRef x, ConstMatrixRef u, MatrixRef next) const override {
    step_.Call(x, u, next);
  }
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch&) const override {
    step_.Call(x, u, next);
  }
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override {
    TapedDynamics taped(*this, step_);
    taped.tape.Twice([&] { taped.Linearize(x, u, jacobian, scratch); });
  }
  Batching batching() const override { return Batching::kWhole; }

 private:
  Callback step_;
};

class PythonFeatures final : public FeatureMap {
 public:
  PythonFeatures(const py::function& features, int states, int controls, int size,
                 const std::string& name)
      : FeatureMap(states + controls, size),
        states_(states),
        features_(features, name, states, controls, size) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch&) const override {
    features_.Call(z, z.Cols(states_, z.cols - states_), phi);
  }
  void EvaluateBatch(ConstBatch z, Batch phi, Scratch&) const override {
    features_.Call(z, z.Skip(states_), phi);
  }
  void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const override {
    Tape tape(features_);
    const auto f = [&](ConstVectorRef at, VectorRef phi) {
      tape.Call(at, at.subspan(states_), phi);
    };
    tape.Twice([&] {
      CentralDifferences(f, z, size(), kDifferenceStep, scratch,
                         [&](int i, int j, double slope) { slopes(j, i) = slope; });
    });
  }
  Batching batching() const override { return Batching::kWhole; }
  std::string name() const override { return "features"; }

 private:
  int states_;
  Callback features_;
};

template <typename Base, typename Derived, typename... Args>
std::shared_ptr<Base> Make(Args... args) {
  return std::make_shared<Derived>(args...);
}

}  // namespace

void BindCallables(py::module_& module) {
  using Function = const py::function&;
  py::class_<Cost, std::shared_ptr<Cost>>(module, "Cost")
      .def(
          py::init(&Make<Cost, PythonCost, Function, int, int, const std::optional<py::function>&>),
          "reward"_a, "states"_a, "controls"_a, "terminal"_a = py::none());
  py::class_<Dynamics, std::shared_ptr<Dynamics>>(module, "Dynamics")
      .def(py::init(&Make<Dynamics, PythonDynamics, Function, const std::string&, int, int>));
  py::class_<FeatureMap, std::shared_ptr<FeatureMap>>(module, "FeatureMap",
                                                      "A map of z = (x, u), with one row a sample.")
      .def(py::init(&Make<FeatureMap, PythonFeatures, Function, int, int, int, const std::string&>),
           "function"_a, "states"_a, "controls"_a, "size"_a, "name"_a = "features")
      .def(PickledAs<FeatureMap>(
          "features", [](const FeatureMap& map) { return map.Save(); },
          [](const Record& record) { return Mutable(LoadFeatures(record)); }))
      .def_property_readonly("inputs", &FeatureMap::inputs)
      .def_property_readonly("size", &FeatureMap::size)
      .def("__call__", [](const FeatureMap& map, const Array& z) {
        const ConstMatrixRef rows = Rows(z);
        Array phi({rows.rows, map.size()});
        const MatrixRef result{phi.mutable_data(), rows.rows, map.size()};
        {
          const py::gil_scoped_release unlocked;
          map(rows, result);
        }
        return phi;
      });
}

}  // namespace knr::python
