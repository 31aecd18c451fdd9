#pragma once

#include <optional>

#include "identification/structure.h"
#include "knr/agent/agent_options.h"

namespace knr {

// Keeps a learner's first steps as they were observed, and now and then looks in them for a delay,
// a hidden state or sensor noise (docs/identification.md).
class StructureWatch {
 public:
  // How to learn the same steps again, with a model that suits them.
  struct Revision {
    ModelOptions options;
    Findings findings;
    std::vector<Recording> recordings;  // free of sensor noise
  };
  // What a recording does not hold.
  struct Outcomes {
    Vector rewards;
    bool terminated = false;
  };

  // What the options give is never changed.
  StructureWatch(const Problem& problem, const ModelOptions& options);

  // `starts` is whether an episode starts with this step.
  void Add(const Transition& step, bool starts);
  bool ReviewIsDue() const { return open_ && steps_ >= next_review_; }
  // Returns a revision if the model should be learned again. Otherwise it updates the reason in
  // `findings`.
  std::optional<Revision> Review(const Model& model, Findings& findings);
  // Drops the steps so far, which were of a system that has since changed.
  void Restart();
  // From now on the structure stays as it is, and no step is kept.
  void Close();

  bool is_open() const { return open_; }
  const std::vector<Outcomes>& outcomes() const { return outcomes_; }
  // Throws unless a model agrees with what the options give.
  void RequireAllowed(const Model& model) const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  // The recordings, with NaN in place of values that are far outside the range of all others.
  std::vector<Recording> WithoutFarValues() const;

  ModelOptions options_;
  Freedom freedom_;
  int states_, controls_;
  bool is_guarded_, chooses_map_, open_;
  std::vector<Recording> recordings_;
  std::vector<Outcomes> outcomes_;  // of each recording
  int steps_ = 0, next_review_;
};

}  // namespace knr
