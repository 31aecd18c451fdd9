#pragma once

#include "structure.h"

namespace knr {

struct Predictor {
  Structure structure;
  bool linear;  // or else on the features that the model has by default
};

// The model that predicts best some steps ahead, straight from the observations. A long history
// then serves for hidden states, delays and sensor noise alike, so no filter is needed. That suits
// a machine under a fallback, whose slow and narrow motions would hide all three from
// FindStructure. `model` is the present one. Without `may_be_linear` only its structure may change.
Predictor FindPredictor(Recordings recordings, const Model& model, const Predictor& present,
                        const Freedom& freedom, bool may_be_linear);

}  // namespace knr
