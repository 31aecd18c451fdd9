#ifdef KNR_MUJOCO
#include "library.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "knr/core/fields.h"
#include "knr/core/internal/require.h"
#include "knr/io/files.h"

namespace knr::mj {
namespace {

thread_local int quiet = 0;

struct Handlers {
  Handlers() {
    error = std::exchange(mju_user_error, [](const char* message) {
      if (quiet > 0) throw std::runtime_error(std::string("MuJoCo: ") + message);
      if (error) return error(message);
      std::fprintf(stderr, "ERROR: %s\n", message);
      std::exit(EXIT_FAILURE);  // as MuJoCo does for a program with no handler
    });
    warning = std::exchange(mju_user_warning, [](const char* message) {
      if (quiet > 0) return;
      if (warning) return warning(message);
      std::fprintf(stderr, "WARNING: %s\n", message);
    });
  }
  static inline void (*error)(const char*) = nullptr;
  static inline void (*warning)(const char*) = nullptr;
};

}  // namespace

Quiet::Quiet() {
  static const Handlers installed;
  ++quiet;
}

Quiet::~Quiet() { --quiet; }

Model Load(const std::string& name, const std::string* text) {
  const Quiet guard;
  const auto files = std::make_unique<mjVFS>();  // megabytes in version 2
  mj_defaultVFS(files.get());
  const std::unique_ptr<mjVFS, decltype(&mj_deleteVFS)> release(files.get(), mj_deleteVFS);
  if (text) {
    Require(!text->empty(), "the MJCF text is empty");
    const int size = static_cast<int>(text->size());
#if mjVERSION_HEADER < 310
    mj_makeEmptyFileVFS(files.get(), name.c_str(), size);
    std::memcpy(files->filedata[0], text->data(), size);
#else
    mj_addBufferVFS(files.get(), name.c_str(), text->data(), size);
#endif
  }
  char message[1000] = "";
  Model model(mj_loadXML(name.c_str(), files.get(), message, sizeof message), mj_deleteModel);
  if (!model) Fail("MuJoCo cannot load {}: {}", name, message);
  return model;
}

// mj_saveModel would write the paths too, and they can depend on the working folder.
std::uint32_t Checksum(const mjModel& model) {
  std::uint32_t checksum = 0;
  const auto add = [&](std::string_view name, const auto* values, size_t count) {
    if (count == 0 || name.contains("path")) return;
    checksum = Crc32({reinterpret_cast<const char*>(values), count * sizeof *values}, checksum);
  };
  add("opt", &model.opt, 1);
  add("nconmax", &model.nconmax, 1);
  add("njmax", &model.njmax, 1);
#if mjVERSION_HEADER >= 300
  add("narena", &model.narena, 1);
#endif
#undef MJ_M
#define MJ_M(size) model.size
#define X(type, name, rows, columns) add(#name, model.name, size_t{1} * model.rows * (columns));
  MJMODEL_POINTERS
#undef X
  return checksum;
}

std::string Name(const mjModel& model, mjtObj type, int index) {
  const char* name = mj_id2name(&model, type, index);
  return name && *name != 0 ? name : std::to_string(index);
}

int Find(const mjModel& model, mjtObj type, int count, const std::string& name) {
  if (const int index = mj_name2id(&model, type, name.c_str()); index >= 0) return index;
  std::vector<std::string> known(count);
  for (int i = 0; i < count; ++i) known[i] = Name(model, type, i);
  FailUnknown(mju_type2Str(type), name, known);
}

bool Step(const mjModel& model, int steps, mjData& data) {
  // MuJoCo prints a warning only while its count is 0. A reset leaves every count below this one.
  constexpr int kCount = 2;
  const Quiet guard;
  data.time = 0;
  mju_zero(data.qacc_warmstart, static_cast<int>(model.nv));
  for (mjWarningStat& warning : data.warning) warning.number = kCount;
  const auto untroubled = [&] {
    return std::all_of(std::begin(data.warning), std::end(data.warning),
                       [](const mjWarningStat& warning) { return warning.number == kCount; });
  };
  try {
    for (int i = 0; i < steps && untroubled(); ++i) mj_step(&model, &data);
    if (untroubled()) return true;
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): its memory ran out
  }
  mj_resetData(&model, &data);
  return false;
}

}  // namespace knr::mj
#endif
