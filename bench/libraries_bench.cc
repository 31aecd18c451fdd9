// Times the two places where knr does by hand what a library could, beside that library. Both are
// compiled as knr is, for any x86-64 CPU. It prints a row for each: name, knr's ms, the library's.
#include <Eigen/Cholesky>
#include <nlohmann/json.hpp>
#include <print>

#include "core/linalg.h"
#include "core/stopwatch.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "knr/io/record.h"

namespace {

double BestMilliseconds(const auto& work) {
  double best = 1e30;
  for (const knr::Stopwatch all; all.Seconds() < 0.3;) {
    const knr::Stopwatch one;
    work();
    best = std::min(best, one.Seconds());
  }
  return 1000 * best;
}

void Factorise(int size) {
  knr::Matrix gram = knr::Matrix::Identity(size), ours;
  const knr::Matrix rows = knr::Random(1).Normal(size, size);
  knr::AddTransposedProduct(1, rows, rows, gram);
  Eigen::MatrixXd theirs;
  const double own = BestMilliseconds([&] { knr::Cholesky(ours = gram); });
  const double library = BestMilliseconds([&] {
    theirs = Eigen::Map<const Eigen::MatrixXd>(gram.values().data(), size, size);
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(theirs);
  });
  if (std::abs(ours(0, size - 1) - theirs(size - 1, 0)) > 1e-9)
    throw std::logic_error("they differ");
  std::println("Cholesky of {0} × {0}, against Eigen\t{1}\t{2}", size, own, library);
}

void Decode(int size) {
  knr::Record record;
  record.Set("matrix", knr::Random(1).Normal(size, size));
  const std::string bytes = record.ToBytes("model");
  using Json = nlohmann::json;
  std::println("reading {} MB of CBOR, against nlohmann-json\t{}\t{}", bytes.size() / 1'000'000,
               BestMilliseconds([&] { knr::Record::FromBytes(bytes, "model", "bytes"); }),
               BestMilliseconds([&] {
                 const Json json =
                     Json::from_cbor(bytes, true, true, Json::cbor_tag_handler_t::store);
               }));
}

}  // namespace

int main() {
  knr::WithThreads(1, [] {
    for (const int size : {260, 1024}) Factorise(size);
    for (const int size : {400, 2450}) Decode(size);
  });
}
