#include "learned_cost.h"

#include "knr/core/dynamics.h"
#include "model/termination_model.h"

namespace knr {
namespace {

// Chances this small still rank plans, and stay clear of the range where floats are slow.
template <typename T>
T Hazard(const T& logit) {
  return 1.0 / (1.0 + exp(-Clamp(logit, -40, 40)));
}

class LearnedCost final : public Cost {
 public:
  explicit LearnedCost(CostParts parts)
      : Cost(
            parts.states + parts.memory, parts.controls,
            {.next = parts.reads_termination || parts.reward_reads_next || parts.novelty ||
                     (parts.given && parts.given->uses().next),
             .terminal = parts.survival_value != 0 || (parts.given && parts.given->uses().terminal),
             .termination = parts.termination || (parts.given && parts.given->uses().termination)}),
        p_(std::move(parts)) {}

  double Running(const Transition& step, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const auto outputs = [&](const std::optional<WeightedFeatures>& part, ConstVectorRef z) {
      const VectorRef values = frame.Take<double>(part->outputs());
      part->Evaluate(z, values, scratch);
      return values.data();
    };
    const VectorRef z = Join(
        Join(step.x.first(p_.states), step.u.first(p_.controls), frame),
        Join(step.x.subspan(p_.states, p_.memory), step.next.first(NextInputs()), frame), frame);
    const double gain = Gain<double>(
        p_.reward ? outputs(p_.reward, z) : nullptr, p_.ceiling ? outputs(p_.ceiling, z) : nullptr,
        p_.reads_termination ? outputs(p_.termination, step.next) : nullptr,
        p_.novelty ? outputs(p_.novelty, step.next) : nullptr);
    return (p_.given ? p_.given->Running(step, scratch) : -p_.baseline) - gain;
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    Batch reward, ceiling, termination, novelty;  // a missing one gives null tiles
    if (p_.reward) {
      const Batch z = frame.TakeBatch(p_.reward->features()->inputs(), step.x.samples);
      Copy(step.x, p_.states, z);
      Copy(step.u, p_.controls, z.Skip(p_.states));
      Copy(step.x.Skip(p_.states), p_.memory, z.Skip(p_.states + p_.controls));
      Copy(step.next, NextInputs(), z.Skip(p_.states + p_.controls + p_.memory));
      reward = p_.reward->EvaluateBatch(z, frame, scratch);
      if (p_.ceiling) ceiling = p_.ceiling->EvaluateBatch(z, frame, scratch);
    }
    if (p_.reads_termination)
      termination = p_.termination->EvaluateBatch(step.next, frame, scratch);
    if (p_.novelty) novelty = p_.novelty->EvaluateBatch(step.next, frame, scratch);
    const VectorRef gains = frame.Take<double>(step.x.samples);
    internal::EachTile(step.x.tiles(), [&](int t) {
      Widen(Gain<Tile>(reward.tile(t), ceiling.tile(t), termination.tile(t), novelty.tile(t)), t,
            gains);
    });
    Fill(costs, -p_.baseline);
    if (p_.given) p_.given->RunningBatch(step, costs, scratch);
    for (size_t k = 0; k < costs.size(); ++k) costs[k] -= gains[k];
  }

  double Terminal(ConstVectorRef x, Scratch& scratch) const override {
    return (p_.given ? p_.given->Terminal(x, scratch) : 0) - p_.survival_value;
  }

  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch& scratch) const override {
    Fill(costs, 0);
    if (p_.given && p_.given->uses().terminal) p_.given->TerminalBatch(x, costs, scratch);
    for (double& cost : costs) cost -= p_.survival_value;
  }

  double Survival(ConstVectorRef x, Scratch& scratch) const override {
    if (!p_.termination) return p_.given ? p_.given->Survival(x, scratch) : 1;
    Scratch::Frame frame(scratch);
    const VectorRef outputs = frame.Take<double>(p_.termination->outputs());
    p_.termination->Evaluate(x, outputs, scratch);
    return 1 - Hazard(outputs[0]);
  }

  void SurvivalBatch(ConstBatch x, VectorRef probabilities, Scratch& scratch) const override {
    if (!p_.termination) {
      return p_.given ? p_.given->SurvivalBatch(x, probabilities, scratch) : Fill(probabilities, 1);
    }
    Scratch::Frame frame(scratch);
    const Batch outputs = p_.termination->EvaluateBatch(x, frame, scratch);
    for (int t = 0; t < x.tiles(); ++t) Widen(Hazard(*outputs.tile(t)), t, probabilities);
    for (double& probability : probabilities) probability = 1 - probability;
  }

  Batching batching() const override { return p_.given ? p_.given->batching() : Batching::kTiles; }

 private:
  int NextInputs() const { return p_.reward_reads_next ? p_.states : 0; }

  // The learned reward of a step, above the baseline, from the outputs of the parts.
  template <typename T>
  T Gain(const T* reward, const T* ceiling, const T* termination, const T* novelty) const {
    T gain(0.0);
    if (reward) {
      T doubt(1e-30);
      for (int i = 1; i < p_.reward->outputs(); ++i) doubt += Square(reward[i]);
      gain = Min(reward[0], p_.most);
      if (ceiling) gain = Min(gain, *ceiling);
      gain = Max(gain - sqrt(doubt), p_.least);
    }
    if (termination) {
      T last = Clamp(termination[1], p_.least_final, p_.most_final);
      // Hope is greatest a little way from the ends so far. Farther off, an end is itself a guess.
      if (p_.hope > 0) {
        T known(0.0);
        for (int i = TerminationModel::kOutputs; i < p_.termination->outputs(); ++i)
          known += Square(termination[i]);
        last += 2 * p_.hope * sqrt(Max(known * (1.0 - known), 1e-12));
      }
      gain += Hazard(termination[0]) * (last - p_.baseline - gain);
      // Less than a step earns, however far off, or else it would pay to terminate.
      constexpr double kHalfPrice = 4;  // the squared distance at which it is
      gain -= p_.caution * termination[2] / (kHalfPrice + Abs(termination[2]));
    }
    for (int i = 0; novelty && i < p_.novelty->outputs(); ++i)
      gain += p_.novelty_bonus * Square(novelty[i]);
    return gain;
  }

  CostParts p_;
};

}  // namespace

CostPtr MakeLearnedCost(CostParts parts) { return std::make_shared<LearnedCost>(std::move(parts)); }

}  // namespace knr
