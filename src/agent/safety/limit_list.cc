#include "limit_list.h"

#include <format>

namespace knr {

LimitList::LimitList(const Problem& problem)
    : observations_(problem.observations.size()),
      controls_(problem.controls.size()),
      constraint_(problem.limits.constraint),
      names_(problem.observations.names) {
  for (const auto& [values, sign] :
       {std::pair{&problem.limits.lower, -1.0}, {&problem.limits.upper, 1.0}}) {
    for (int j = 0; j < std::ssize(*values); ++j) {
      if (std::isfinite((*values)[j])) bounds_.push_back({j, sign, (*values)[j]});
    }
  }
}

VectorRef LimitList::Values(ConstVectorRef x, ConstVectorRef u, Scratch::Frame& frame,
                            Scratch& scratch) const {
  const VectorRef values = frame.Take<double>(u.empty() ? bounds() : size());
  for (int i = 0; const auto& [entry, sign, value] : bounds_)
    values[i++] = sign * (x[entry] - value);
  if (std::ssize(values) > bounds()) {
    constraint_->Evaluate(AsRow(Join(x.first(observations_), u.first(controls_), frame)),
                          AsMutableRow(values.subspan(bounds())), scratch);
  }
  return values;
}

Batch LimitList::Values(ConstBatch x, ConstBatch u, Scratch::Frame& frame, Scratch& scratch) const {
  const Batch values = frame.TakeBatch(u.data ? size() : bounds(), x.samples);
  for (int t = 0; t < x.tiles(); ++t) {
    for (int i = 0; const auto& [entry, sign, value] : bounds_)
      values.tile(t)[i++] = sign * (x.tile(t)[entry] - value);
  }
  if (values.stride > bounds()) {
    const Batch z = frame.TakeBatch(observations_ + controls_, x.samples);
    Copy(x, observations_, z);
    Copy(u, controls_, z.Skip(observations_));
    constraint_->EvaluateBatch(z, values.Skip(bounds()), scratch);
  }
  return values;
}

MatrixRef LimitList::Slopes(ConstVectorRef x, ConstVectorRef u, Scratch::Frame& frame,
                            Scratch& scratch) const {
  const MatrixRef slopes =
      frame.TakeMatrix(u.empty() ? bounds() : size(), observations_ + controls_);
  Fill(slopes, 0);
  for (int i = 0; i < bounds(); ++i) slopes(i, bounds_[i].entry) = bounds_[i].sign;
  if (slopes.rows == bounds()) return slopes;
  const MatrixRef own = frame.TakeMatrix(slopes.cols, constraint_->size());
  constraint_->Differentiate(Join(x.first(observations_), u.first(controls_), frame), own, scratch);
  for (int j = 0; j < own.rows; ++j) {
    for (int i = 0; i < own.cols; ++i) slopes(bounds() + i, j) = own(j, i);
  }
  return slopes;
}

int LimitList::CountViolations(ConstMatrixRef states, ConstMatrixRef controls) const {
  int count = 0;
  Scratch scratch;
  for (int t = 0; t < states.rows; ++t) {
    Scratch::Frame frame(scratch);
    const VectorRef values =
        Values(states[t], t < controls.rows ? controls[t] : ConstVectorRef(), frame, scratch);
    count += std::ranges::all_of(values, [](double value) { return value <= 0; }) ? 0 : 1;
  }
  return count;
}

std::string LimitList::Name(int limit) const {
  if (limit >= bounds()) return std::format("output {} of the constraint", limit - bounds());
  const auto& [entry, sign, value] = bounds_[limit];
  return std::format("the {} limit {} of {}", sign > 0 ? "upper" : "lower", value,
                     names_.empty() ? std::format("observation {}", entry) : names_[entry]);
}

}  // namespace knr
