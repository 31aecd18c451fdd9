#include "knr/model/model_options.h"

#include "knr/core/limits.h"

namespace knr {

void ModelOptions::List(Fields& fields) {
  fields.Add("map", map,
             "The feature map: fourier, nystrom or network (each beside a linear block), linear, "
             "polynomial, or a registered name. The default is the task's own if it has one, else "
             "fourier, which an agent gives up for network if that predicts better.");
  fields.Add("kernel", kernel, {"gaussian", "matern12", "matern32", "matern52"},
             "The kernel of fourier and nystrom.");
  fields.Add("features", features, 1, kMaxFeatures / 2,
             "How many Fourier features, or at most how many Nyström landmarks. A network has two "
             "layers of a quarter as many, and one of half.");
  fields.Add("lengthscales", lengthscales, 0,
             "Pins the kernel's lengthscales, which are otherwise fitted: one for each state and "
             "control, in its own units. An angle has two, for its sine and cosine.");
  fields.Add("degree", degree, 0, 16,
             "The degree of the polynomial block. 0 means 3 for the map polynomial, and else 1.");
  fields.Add("history", history, 0, 64,
             "How many earlier observations and controls are inputs too, for lagging actuators and "
             "sensors that see only positions.");
  fields.Add("repeat", repeat, 1, 1000,
             "Each control is held for this many steps. The model predicts across them, and the "
             "horizon counts them as one.");
  fields.Add("evidence_rows", evidence_rows, 16, 100'000,
             "At most this many transitions are used to fit lengthscales and prior scales.");
  fields.Add("delta", delta, 1e-300, 0.999, "The probability that the confidence ball fails.");
  fields.Add(
      "weight_bound", weight_bound, 0, Fields::kNoLimit,
      "A bound on the spectral norm of the true W. 0 takes the task's, or else an estimate.");
}

std::vector<std::string> ModelOptions::Maps() {
  return {"default", "fourier", "nystrom", "network", "linear", "polynomial"};
}

}  // namespace knr
