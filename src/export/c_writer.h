#pragma once

#include <string>
#include <string_view>

#include "knr/core/matrix.h"

namespace knr {

// A static C function y = f(z) that a CWriter has written.
struct CFunction {
  std::string name;
  int inputs, size;
};

// Writes the tables and functions of one C file, in the type `real`.
//
// In a body, $N and $M stand for the numbers of inputs and outputs, and $f for the suffix of libm's
// single-precision functions. Text between backticks goes only into a second form of the function,
// NAME_d(z, y, dz, dy), which also carries a small change dz of the inputs through to dy.
class CWriter {
 public:
  enum class Precision { kSingle, kDouble };
  CWriter(Precision precision, bool with_slopes)
      : precision_(precision), with_slopes_(with_slopes) {}

  std::string Number(double value) const;
  // These return the name of a constant array.
  std::string Table(ConstVectorRef values);
  std::string Indices(std::span<const int> values);
  CFunction Add(int inputs, int size, std::string_view body);

  // y = Wz + b, where `biases` may be empty.
  CFunction Affine(ConstMatrixRef weights, ConstVectorRef biases = {});
  // y = factors·(z − centres), entry by entry.
  CFunction Scaling(ConstVectorRef factors, ConstVectorRef centres = {});
  // `value` and `slope` are expressions in one input x. The slope may also use the value, y[i].
  CFunction Each(int size, std::string_view value, std::string_view slope);
  CFunction Chain(const CFunction& first, const CFunction& second);
  // A statement of a body that calls `function`, from one array into another. Each array has a twin
  // whose name begins with d.
  static std::string Call(const CFunction& function, std::string_view from, std::string_view to);

  // All that was written, followed by `rest`, in which $f is replaced too.
  std::string Text(std::string_view rest) const;

 private:
  std::string Array(std::string_view type, const std::vector<std::string>& entries);

  Precision precision_;
  bool with_slopes_;
  std::string text_;
  int names_ = 0;
};

}  // namespace knr
