#include "free_run.h"

#include "core/linalg.h"

namespace knr {

void MeanControl(ConstMatrixRef controls, int row, int stride, VectorRef mean) {
  Fill(mean, 0);
  for (int t = row; t < row + stride; ++t) {
    for (int j = 0; j < controls.cols; ++j)
      mean[j] += controls(std::clamp(t, 0, controls.rows - 1), j) / stride;
  }
}

void FreeRun::Start(ConstMatrixRef known, ConstMatrixRef controls, Filter& filter) const {
  constexpr int kMostFiltered = 200;  // steps; a filter has long forgotten what lies further back
  const Space& space = history.observation_space();
  const int n = known.cols, last = known.rows - 1;
  int whole = last;  // the first of the last rows that have no gap
  while (whole > 0 && AllFinite(known[whole - 1])) --whole;
  const int steps = std::clamp((last - whole) / stride - history.steps(), 0,
                               filter.has_exact_sensors() ? 0 : kMostFiltered);
  const int first = last - steps * stride;

  // Where the known rows do not reach back far enough, the earliest slope is continued.
  Vector memory(history.size()), u(history.controls());
  for (int lag = 0; lag < history.steps(); ++lag) {
    const int to = first - lag * stride, from = std::max(whole, to - stride);
    for (int j = 0; j < n; ++j) {
      memory[lag * n + j] =
          to > from ? space.Difference(j, known(to, j), known(from, j)) * stride / (to - from)
          : lag > 0 ? memory[(lag - 1) * n + j]
                    : 0;
    }
  }
  for (int lag = 0; lag < history.length(); ++lag) {
    MeanControl(controls, first + shift - (lag + 1) * stride, stride, u);
    Copy(u, VectorRef(memory).subspan(history.steps() * n + lag * history.controls()));
  }
  filter.Start(known[first], memory);
  for (int row = first; row < last; row += stride) {
    MeanControl(controls, row + shift, stride, u);
    filter.Predict(u);
    filter.Correct(known[row + stride]);
  }
}

Matrix FreeRun::States(ConstMatrixRef known, ConstMatrixRef controls, Filter& filter,
                       const std::function<void()>& after_step) const {
  const Space& space = history.observation_space();
  Start(known, controls, filter);
  Matrix states(controls.rows - known.rows, known.cols);
  Vector u(history.controls());
  for (int done = 0; done < states.rows(); done += stride) {
    MeanControl(controls, known.rows - 1 + done + shift, stride, u);
    filter.Move(u);
    if (after_step) after_step();
    for (int k = 0; k < std::min(stride, states.rows() - done); ++k) {
      for (int j = 0; j < known.cols; ++j) {
        const double change = space.Difference(j, filter.x()[j], filter.inputs()[j]);
        states(done + k, j) = filter.x()[j] - change * (stride - 1 - k) / stride;
      }
    }
  }
  return states;
}

}  // namespace knr
