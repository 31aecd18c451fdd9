#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "evidence.h"
#include "knr/core/space.h"
#include "knr/features/maps.h"
#include "knr/features/network.h"
#include "knr/model/model_options.h"
#include "standardize.h"

namespace knr {

enum class FitEffort {
  kStandardize,  // only the centres and scales of the inputs; fast
  kEvidence,     // lengthscales and prior scales too, or the network
};

// One row for each transition.
struct TrainingRows {
  ConstMatrixRef z;        // (x, u)
  ConstMatrixRef targets;  // x' − f₀
  ConstMatrixRef weights;  // one column: the model's noise over the row's
};

// The fixed block of a built-in map: the polynomial of the options, or BowlFeatures.
enum class Trend { kOfOptions, kBowl };

// The features of a model that is fitted to its data: a fixed block (linear, polynomial or the
// user's) beside a kernel block (Fourier, Nyström or none) or a trained one, on standardised
// inputs.
class Basis {
 public:
  // `inputs` is the space of z = (x, u), and `given` the user's map or null.
  Basis(Space inputs, FeaturePtr given, ModelOptions options, std::uint64_t seed, int outputs = 1,
        Trend trend = Trend::kOfOptions);

  // Replaces features().
  void Fit(const TrainingRows& data, FitEffort effort);

  const FeaturePtr& features() const { return features_; }
  const Hyperparameters& hyperparameters() const { return fit_; }
  const ModelOptions& options() const { return options_; }
  bool trained() const { return network_.has_value(); }
  bool has_kernel() const { return frequencies_.rows() > 0; }
  // Whether nobody chose the map, so that a network may still take the kernel's place.
  bool undecided() const {
    return options_.map == "default" && !given_ && options_.lengthscales.empty();
  }
  // One for each column that the kernel sees, in that column's own units.
  Vector Lengthscales() const;
  // One that has seen no data, on the named map.
  Basis WithMap(const std::string& map) const;
  // Lowers the weights of the rows that the network fits worst.
  void DiscountOutliers(const TrainingRows& data, MatrixRef weights) const;

  // Inputs as the kernel sees them, in lengthscales.
  Matrix KernelInputs(ConstMatrixRef z) const;
  double Straying(ConstMatrixRef z) const { return knr::Straying(columns_, z); }

  Record Save() const;
  void Restore(const Record& record);

 private:
  FeaturePtr KernelBlock(const Matrix& points) const;
  void FitNetwork(const Matrix& points, ConstMatrixRef targets, FitEffort effort);

  Space inputs_;
  FeaturePtr given_;
  ModelOptions options_;
  std::uint64_t seed_;
  int outputs_;
  Trend trend_;
  std::vector<InputColumn> columns_;
  bool standardized_ = false;  // whether the columns have seen data
  Matrix frequencies_;
  Hyperparameters fit_;
  std::optional<Network> network_;
  int trained_rows_ = 0;
  FeaturePtr features_;
};

}  // namespace knr
