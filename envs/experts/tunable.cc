// x' = x − x·s/(2 + s) + (h(x) + u)/(1 + s) with s = |x|^p, entry by entry. The expert is −h. The
// larger p is, the more slowly the expert's loop forgets an error.
#include "core/linalg.h"
#include "knr/core/statistics.h"
#include "knr/envs/imitation_task.h"
#include "knr/imitation/gain_stability.h"

namespace knr {
namespace {

constexpr int kStates = 10;

class TunableDynamics final : public Dynamics {
 public:
  TunableDynamics(Network h, double p) : Dynamics(kStates, kStates), h_(std::move(h)), p_(p) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    StepRows(AsRow(x), AsRow(u), AsMutableRow(next));
  }

  void StepRows(ConstMatrixRef x, ConstMatrixRef u, MatrixRef next) const override {
    Scratch scratch;
    Scratch::Frame frame(scratch);
    const ConstMatrixRef h = h_.Evaluate(x, frame);
    for (int i = 0; i < x.rows; ++i) {
      for (int j = 0; j < kStates; ++j) {
        const double s = std::pow(std::abs(x(i, j)), p_);
        next(i, j) = x(i, j) - x(i, j) * s / (2 + s) + (h(i, j) + u(i, j)) / (1 + s);
      }
    }
  }

 private:
  Network h_;
  double p_;
};

class Tunable final : public ImitationTask {
 public:
  Tunable() : ImitationTask(250, 500) {}

  void Suggest(ImitateOptions& options) const override { options.layers = 1; }

  void List(Fields& fields) override {
    ImitationTask::List(fields);
    fields.Add("p", p_, 1, 5, "The larger, the more slowly the expert's loop contracts.");
  }

  Setup Make(std::uint64_t seed) const override {
    const Network h({kStates, 32, kStates}, Network::Activation::kTanh, false,
                    DeriveSeed(seed, "h"));
    const auto make_expert = [h](std::uint64_t) -> Expert {
      return [&h, scratch = Scratch()](ConstMatrixRef x, int, MatrixRef u) mutable {
        Scratch::Frame frame(scratch);
        Copy(h.Evaluate(x, frame), u);
        for (int i = 0; i < u.rows; ++i) {
          for (double& entry : u[i]) entry = -entry;
        }
      };
    };
    return {.problem = {Space::Unbounded(kStates), Space::Unbounded(kStates),
                        std::make_shared<TunableDynamics>(h, p_), make_expert, 100, 24},
            .start = [](Random& random) { return random.Normal(1, kStates).values(); },
            .loss_in_states = true};
  }

  Verdict Judge(const Setup& setup, const Trials& trials, std::uint64_t seed) const override {
    const GainStability found = EstimateGainStability(
        setup.problem, DrawStarts(setup, seed, "gain", 96), 0.3, {.a1 = 1 + p_}, seed);
    Vector bounds;
    for (const Demonstration& one : trials.policy) {
      Vector errors(one.expert.rows());
      for (int t = 0; t < one.expert.rows(); ++t)
        errors[t] = std::sqrt(SquaredDistance(one.expert[t], one.applied[t]));
      bounds.push_back(found.LargestGap(errors));
    }
    return {{{"zeta", found.zeta}, {"gamma", found.gamma}, {"gap_bound", Mean(bounds)}}};
  }

 private:
  double p_ = 1;
};

}  // namespace

std::unique_ptr<ImitationTask> MakeTunable() { return std::make_unique<Tunable>(); }

}  // namespace knr
