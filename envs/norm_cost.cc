#include "knr/envs/norm_cost.h"

#include "core/require.h"
#include "knr/core/adaptor.h"

namespace knr {

CostPtr NormCost(int states, int controls, std::vector<NormTerm> terms) {
  for (const NormTerm& term : terms) {
    RequireFinite("a term's target", term.target, static_cast<int>(term.entries.size()));
    Require(term.target_entries.empty() || term.target_entries.size() == term.entries.size(),
            "a term has {} entries and {} of its target", term.entries.size(),
            term.target_entries.size());
    for (const std::vector<int>* entries : {&term.entries, &term.target_entries}) {
      for (const int i : *entries) {
        Require(i >= 0 && i < states + controls, "a term has the entry {}, of {}", i,
                states + controls);
      }
    }
  }
  return MakeCost(
      states, controls,
      [states, terms = std::move(terms)]<typename T>(const T*, const T* u, const T* next) {
        const auto z = [&](int i) -> const T& { return i < states ? next[i] : u[i - states]; };
        T total(0.0);
        for (const NormTerm& term : terms) {
          T sum(1e-30);  // keeps the square root differentiable
          for (size_t i = 0; i < term.entries.size(); ++i) {
            T error = z(term.entries[i]) - term.target[i];
            if (!term.target_entries.empty()) error -= z(term.target_entries[i]);
            sum += term.norm == Norm::kL1 ? Abs(error) : Square(error);
          }
          total += term.weight * (term.norm == Norm::kL2 ? sqrt(sum) : sum);
        }
        return total;
      });
}

}  // namespace knr
