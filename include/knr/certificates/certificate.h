#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "knr/certificates/potential.h"
#include "knr/core/fields.h"

namespace knr {

// One trajectory, from a start that was drawn independently of the others'.
struct Path {
  Matrix states;
  Vector times;  // increasing; the steps may be uneven
};

// times = 0, dt, 2·dt, ...
Path EvenPath(Matrix states, double dt);

// A step between `times` that is longer than this is a gap, which no sample of the condition spans.
// A derivative can bridge a few missing rows, and a discrete step cannot.
double LongestStep(const Vector& times, bool discrete);

// Each is V̇ ≤ −rate·(V − level) at every sample. In discrete time V̇ is V(x') − V(x).
enum class Condition {
  kLyapunov,     // the level is 0, or in discrete time γ/(1 − ρ)
  kBarrier,      // B = level − V is also positive at the start, and negative on unsafe states
  kIncremental,  // as kLyapunov, for V(x, y) along pairs of trajectories
};

enum class FunctionClass { kAuto, kQuadratic, kPolynomial, kNetwork };

struct CertifyOptions {
  Condition condition = Condition::kLyapunov;
  bool discrete = false;
  FunctionClass function = FunctionClass::kAuto;
  int degree = 0;
  double rate = 0;
  double radius = -1;
  int window = 0;
  int stride = 1;
  double outliers = 0;
  double confidence = 0.99;
  double holdout = 0.5;
  double most_error = 0.25;
  double most_floor = 0.05;
  std::uint64_t seed = 0;

  Vector equilibrium = {};               // 0 if empty; for a barrier, a point inside the safe set
  FeaturePtr features = nullptr;         // ψ(x) of the convex class, in place of `function`
  Matrix safe = {}, unsafe = {};         // states, for a barrier; the starts count as safe too
  std::function<void()> poll = nullptr;  // called now and then; it may throw
  // Set it if you drew each start yourself. Copies and pieces of one run are then not looked for.
  bool independent = false;

  void List(Fields& fields);
};

// What is claimed of a function V.
struct Claim {
  Condition condition = Condition::kLyapunov;
  bool discrete = false;
  bool certified = false;
  int holdout = 0;  // trajectories, or pairs of them
  int violations = 0;
  double error_bound = 1;  // on the chance that a new one breaks the condition anywhere
  double confidence = 0;
  double rate = 0;  // λ, or in discrete time ρ
  double level = 0;
  double floor = 0;   // the level over the median peak of V
  double radius = 0;  // of the ball that is left out
  int window = 0;     // of the filter that gave the derivatives
  int stride = 1;     // the samples from x to x', in discrete time
  std::string function;
  std::string failure = {};  // why nothing is certified

  double gamma() const { return discrete ? level * (1 - rate) : 0; }
  // One sentence on what is and is not guaranteed.
  std::string Statement() const;
  // What summaries show, by name.
  std::vector<std::pair<std::string, Value>> Figures() const;
  void List(Fields& fields);
};

struct Certificate {
  Claim claim;
  Vector equilibrium;
  Potential potential;  // the best that was found, if nothing is certified

  // Indices of trajectories; these are not saved. The offenders break the condition: those of the
  // holdout, or of the others if it was never opened. A pair is listed by its first.
  std::vector<int> held_out = {}, offenders = {};
  std::vector<std::string> tried = {};  // for each class, in words, the best that it reached
  int repeats = 0;  // trajectories that were copies or pieces of others, and were joined to them

  // V, or a barrier's B, for each row: a state, or two side by side if it is incremental.
  Vector Value(ConstMatrixRef states) const;
  // ∇V(x), by central differences. It allocates nothing once the scratch has grown.
  void Gradient(ConstVectorRef x, VectorRef gradient, Scratch& scratch) const;

  void Save(const std::filesystem::path& path) const;
  static Certificate Load(const std::filesystem::path& path, const FeaturePtr& custom = {});
};

// Throws what Certify would on account of its arguments.
void CheckPaths(const std::vector<Path>& paths, const CertifyOptions& options);

// Joins trajectories that record the same run, splits the runs, chooses everything on one part, and
// then looks at the other part once.
// Finding no certificate is a result, and not an error.
//
//   const knr::Certificate certificate = knr::Certify(paths);
//   std::puts(certificate.claim.Statement().c_str());
Certificate Certify(const std::vector<Path>& paths, const CertifyOptions& options = {});

}  // namespace knr
