#include "knr/features/simulators.h"

#include "core/require.h"

namespace knr {
namespace {

class Simulators final : public FeatureMap {
 public:
  explicit Simulators(std::vector<DynamicsPtr> simulators)
      : FeatureMap(simulators[0]->states() + simulators[0]->controls(),
                   simulators[0]->states() * static_cast<int>(simulators.size())),
        simulators_(std::move(simulators)) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef next = frame.TakeMatrix(z.rows, states());
    for (int k = 0; k < count(); ++k) {
      simulators_[k]->StepRows(z.Cols(0, states()), z.Cols(states(), z.cols - states()), next);
      for (int i = 0; i < z.rows; ++i) WriteChanges(k, z[i].data(), next[i].data(), phi[i].data());
    }
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const Batch next = frame.TakeBatch(states(), z.samples);
    Fill(next, states(), 0);
    for (int k = 0; k < count(); ++k) {
      simulators_[k]->StepBatch(z, z.Skip(states()), next, scratch);
      for (int t = 0; t < z.tiles(); ++t) WriteChanges(k, z.tile(t), next.tile(t), phi.tile(t));
    }
  }

  Batching batching() const override {
    Batching result = Batching::kTiles;
    for (const DynamicsPtr& one : simulators_) result = Stricter(result, one->batching());
    return result;
  }

  std::string name() const override { return "simulators"; }

 private:
  int count() const { return static_cast<int>(simulators_.size()); }
  int states() const { return simulators_[0]->states(); }

  template <typename T>
  void WriteChanges(int k, const T* x, T* next, T* phi) const {
    for (int i = 0; i < states(); ++i) next[i] -= x[i];
    for (const int i : simulators_[k]->angles()) next[i] = WrapAngle(next[i]);
    for (int i = 0; i < states(); ++i) phi[i * count() + k] = next[i];
  }

  std::vector<DynamicsPtr> simulators_;
};

}  // namespace

FeaturePtr SimulatorFeatures(std::vector<DynamicsPtr> simulators) {
  Require(!simulators.empty(), "there are no simulators");
  for (const DynamicsPtr& one : simulators) {
    if (!one) Fail("a simulator is null");
    Require(
        one->states() == simulators[0]->states() && one->controls() == simulators[0]->controls(),
        "one simulator has {} states and {} controls, and another {} and {}", one->states(),
        one->controls(), simulators[0]->states(), simulators[0]->controls());
  }
  return std::make_shared<Simulators>(std::move(simulators));
}

}  // namespace knr
