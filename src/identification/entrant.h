#pragma once

#include "dictionary.h"
#include "structure.h"
#include "validation.h"

namespace knr {

// What all entrants of a contest share.
struct Arena {
  Recordings recordings;
  const Validation& validation;
  Space observations, controls;
  DynamicsPtr nominal;
  const IdentifyOptions& options;
};

// A compact model that is refined on free runs, once without each fold of the recordings.
struct Entrant {
  Structure structure;
  DictionaryKind kind;
  Dictionary dictionary = {};
  Envelope envelope = {};
  std::vector<Matrix> weights = {};  // without each fold
  NoiseLevels assumed = {};          // by the filter of the stage that did best
  NoiseLevels noise = {};            // as estimated
  // Its score is infinite if the model would be too large for the system, or for the data.
  Validation::Result result = {};

  double score() const { return result.score; }
};

// Goes from single steps to free runs, in stages that each trust the observations ten times less,
// and keeps the stage that does best on the folds left out. It gives up on an entrant that is far
// behind the score `to_beat`.
Entrant Enter(const Arena& arena, const Structure& structure, DictionaryKind kind, double to_beat);

// The mean of its weights over the folds. If it saw only a sample of the steps, that is then
// refined on many more.
Matrix FinalWeights(const Arena& arena, const Entrant& entrant);

// The mean of some entrants of one structure, as one model on all of their features.
Entrant Blend(const Arena& arena, const std::vector<const Entrant*>& members);
// The same for their weights.
Matrix BlendWeights(const std::vector<Matrix>& weights);

}  // namespace knr
