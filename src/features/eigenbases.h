#pragma once

#include "knr/features/network.h"

namespace knr {

// For each layer, the principal axes of its gradients' rows and columns. Adam in these coordinates
// is known as SOAP, and copes with units that are nearly collinear.
class Eigenbases {
 public:
  explicit Eigenbases(const Network& network);

  // Takes in a gradient. Now and then that renews the axes, and turns `momentum` with them.
  void Learn(ConstVectorRef gradient, VectorRef momentum);
  // From the parameters' coordinates to the axes', and back.
  void Enter(VectorRef values) { Turn(0, values); }
  void Leave(VectorRef values) { Turn(1, values); }

 private:
  struct Side {
    Matrix squares;              // empty for a side too wide to be worth it
    std::array<Matrix, 2> axes;  // as columns, and as rows
  };
  struct Layer {
    int first, rows, cols;
    Side left, right;
  };

  void Turn(int back, VectorRef values);

  std::vector<Layer> layers_;
  Vector spare_;
  int steps_ = 0, next_renewal_ = 1;
};

}  // namespace knr
