#include "knr/model/model_options.h"

#include "core/require.h"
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
  fields.Add("history", history, kFind, 64,
             "How many earlier observations and controls are inputs too, for lagging actuators and "
             "sensors that see only positions. With -1 it is found from the data.");
  fields.Add("delay", delay, kFind, 64,
             "How many more earlier controls are inputs, for a control that acts so many steps "
             "late. With -1 an agent finds it from the data. Logs have log.control_shift instead.");
  fields.Add("repeat", repeat, kFind, 1000,
             "The stride: the model predicts across this many steps. An agent holds each control "
             "for as long, and its horizon counts them as one. With -1 it is found from the data.");
  fields.Add("sensor_noise", sensor_noise, 0,
             "The deviation of the noise on the observations: one number, or one for each. It is "
             "found from the data if none is given. With 0 the observations are not filtered.",
             true);
  fields.Add("evidence_rows", evidence_rows, 16, 100'000,
             "At most this many transitions are used to fit lengthscales and prior scales.");
  fields.Add("delta", delta, 1e-300, 0.999, "The probability that the confidence ball fails.");
  fields.Add(
      "weight_bound", weight_bound, 0, Fields::kNoLimit,
      "A bound on the spectral norm of the true W. 0 takes the task's, or else an estimate.");
}

ModelOptions ModelOptions::Settled() const {
  Require(repeat != 0, "model.repeat is 0; it must be positive, or -1 to be found from the data");
  ModelOptions settled = *this;
  if (history == kFind) settled.history = 0;
  if (delay == kFind) settled.delay = 0;
  if (repeat == kFind) settled.repeat = 1;
  return settled;
}

Vector ModelOptions::SensorNoise(int states) const {
  if (sensor_noise.size() == 1) return Vector(states, sensor_noise[0]);
  Require(sensor_noise.empty() || std::ssize(sensor_noise) == states,
          "model.sensor_noise has {} numbers; give one, or one for each of the {} states",
          sensor_noise.size(), states);
  return sensor_noise;
}

std::vector<std::string> ModelOptions::Maps() {
  return {"default", "fourier", "nystrom", "network", "linear", "polynomial"};
}

}  // namespace knr
