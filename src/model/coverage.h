#pragma once

#include <vector>

#include "knr/core/matrix.h"
#include "knr/io/record.h"

namespace knr {

// A bounded set of balls around the points that it was shown. Random features lose their variance
// far from the data once rows outnumber them; the distance to this cover restores it.
class Coverage {
 public:
  void Add(ConstVectorRef point);
  // The distance to the nearest ball, and infinite if there is none.
  double Distance(ConstVectorRef point) const;
  bool empty() const { return centres_.rows() == 0; }

  Record Save() const;
  void Restore(const Record& record, int size);

 private:
  Matrix centres_;
  double radius_ = 0.5;  // a new point this near to a centre is covered
  int last_hit_ = 0;
};

// Up to `count` indices below `rows`, at equal steps.
std::vector<int> EvenlySpaced(int rows, int count);

// Indices of up to `count` rows, each the farthest from those before it.
std::vector<int> FarthestRows(ConstMatrixRef points, int count);

}  // namespace knr
