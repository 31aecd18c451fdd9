#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "knr/core/batch.h"
#include "knr/core/matrix.h"
#include "knr/core/scratch.h"
#include "knr/io/record.h"

namespace knr {

class FeatureMap;
using FeaturePtr = std::shared_ptr<const FeatureMap>;

// φ(z), for z = (x, u). It is const and shared between threads. A map needs only Evaluate; the rest
// makes it faster. Derive from it, take one from maps.h, or write one function and call
// MakeFeatures (features/adaptor.h).
class FeatureMap {
 public:
  FeatureMap(int inputs, int size);
  virtual ~FeatureMap() = default;

  int inputs() const { return inputs_; }
  int size() const { return size_; }

  // One row of `phi` for each row of `z`.
  virtual void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const = 0;
  // The same in single precision. By default it goes through Evaluate.
  virtual void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const;
  // Writes ∂φ/∂z as inputs × size. By default, central differences.
  virtual void Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const;

  // out += Wφ(z), the work of a rollout. `weights` is Wᵀ (size × outputs, row-major) after
  // FoldWeights, by which a map may move its constant factors into W once, instead of applying
  // them to every sample. A map overrides both or neither; by default φ is stored and multiplied.
  virtual void FoldWeights(MatrixRef /*weights*/) const {}
  virtual void Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                          Scratch& scratch) const;

  // k(z, z) − ‖φ(z)‖², for a map that knows the kernel k that it approximates from below.
  virtual double MissedVariance(ConstVectorRef /*z*/, Scratch& /*scratch*/) const { return 0; }

  // Writes the largest size that each feature can have, where it knows one, over zeros.
  virtual void Bounds(VectorRef /*largest*/) const {}

  virtual Batching batching() const { return Batching::kTiles; }
  // False if the map is piecewise constant.
  virtual bool differentiable() const { return true; }

  // A map of the user's is saved as its name, and LoadFeatures asks for it by that name.
  virtual std::string name() const { return "custom"; }
  virtual Record Save() const;
  // The maps that this one is composed of.
  virtual std::span<const FeaturePtr> parts() const { return {}; }

  // Evaluate, with checks of the sizes and scratch memory of its own, on all threads.
  Matrix operator()(const Matrix& z) const;
  void operator()(ConstMatrixRef z, MatrixRef phi) const;

 protected:
  // A record that holds this map's name and sizes, for a built-in map to add to.
  Record Describe() const;

 private:
  int inputs_;
  int size_;
};

// Rebuilds a saved map. Throws, naming it, if the record needs a custom map that is not among
// `custom` or their parts.
FeaturePtr LoadFeatures(const Record& record, const std::vector<FeaturePtr>& custom = {});

}  // namespace knr
