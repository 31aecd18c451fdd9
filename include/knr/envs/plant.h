#pragma once

#include <functional>
#include <memory>
#include <string>

#include "knr/adaptive/adaptive_controller.h"

namespace knr {

// One run of a system of `knr adapt`. Two that are made from the same seed meet the same noise.
class Plant {
 public:
  struct Losses {
    double cost = 0;
    double prediction = 0;  // ½‖BY(α̂ − α)‖²
  };

  virtual ~Plant() = default;
  virtual AdaptiveProblem Problem() const = 0;
  // With no controller, the comparator acts.
  virtual Losses Step(AdaptiveController* controller) = 0;
  virtual ConstVectorRef state() const = 0;
};

// A kind of plant, with its options.
class PlantFamily {
 public:
  struct Description {
    int runs, steps;  // by default
    Law law = Law::kRls;
    double step = 0, radius = 0;
    std::vector<std::string> states;
    std::string comparator;
  };

  virtual ~PlantFamily() = default;
  virtual Description Describe() const = 0;
  virtual void List(Fields& /*fields*/) {}
  // Called once, before Make.
  virtual void Prepare(Law /*law*/, std::uint64_t /*seed*/) {}
  virtual std::unique_ptr<Plant> Make(std::uint64_t seed) const = 0;
};

std::unique_ptr<PlantFamily> MakeCartPoles();
std::unique_ptr<PlantFamily> MakeLimitCycles();
std::unique_ptr<PlantFamily> MakeDisturbedPendulums();

}  // namespace knr
