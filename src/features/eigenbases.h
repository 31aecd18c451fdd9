#pragma once

#include <array>

#include "float_matrix.h"

namespace knr {

// The principal axes of the rows, and of the columns, of one layer's gradients. Adam in these
// coordinates is known as SOAP, and copes with units that are nearly collinear.
class Eigenbases {
 public:
  Eigenbases(int rows, int cols);

  // Takes in a gradient. Now and then that renews the axes, and turns `momentum` with them.
  void Learn(const FloatMatrix& gradient, FloatMatrix& momentum);
  // From the parameters' coordinates to the axes', and back.
  void Enter(FloatMatrix& values) { Turn(0, values); }
  void Leave(FloatMatrix& values) { Turn(1, values); }

 private:
  struct Side {
    explicit Side(int size);
    bool used() const { return squares.rows() > 0; }  // not if it is too wide to be worth it
    void Renew();

    FloatMatrix squares;
    std::array<FloatMatrix, 2> axes;  // as columns, and as rows
  };

  void Turn(int back, FloatMatrix& values);

  Side left_, right_;
  FloatMatrix spare_, transposed_;
  int steps_ = 0, next_renewal_ = 1;
};

}  // namespace knr
