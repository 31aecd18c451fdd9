#include "knr/baselines/baselines.h"
#include "knr/core/error.h"

namespace knr {
namespace {

class Fallback final : public Controller {
 public:
  explicit Fallback(const Problem::Policy& policy) : given_(policy), copy_(policy) {}

  void BeginEpisode(const EpisodeStart& /*start*/) override { copy_ = given_; }
  Vector Act(ConstVectorRef observation) override { return copy_(observation); }

 private:
  Problem::Policy given_, copy_;
};

}  // namespace

std::unique_ptr<Controller> MakeFallback(const Problem& problem) {
  if (!problem.fallback) throw Error("this task has no fallback");
  return std::make_unique<Fallback>(problem.fallback);
}

}  // namespace knr
