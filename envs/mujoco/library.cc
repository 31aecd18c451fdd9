#ifdef KNR_MUJOCO
#include "library.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/require.h"
#include "failure.h"
#include "install.h"
#include "knr/core/fields.h"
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

// MuJoCo's message on a model that it cannot load, with what the user can do about it.
std::string WithAdvice(std::string message) {
  message.erase(message.find_last_not_of(" \n") + 1);
  const bool lacks_plugin = message.contains("plugin") && message.contains("not found");
  if (lacks_plugin) {
    message +=
        "\nknr loads no plugins itself. A C++ program can call mj_loadPluginLibrary before it "
        "loads the model.";
  } else if (mj_version() < 3012000) {
    message +=
        std::format("\nThis knr was built with MuJoCo {}. If the model is for a later version, {}",
                    mj_versionString(), kHowToInstall);
  }
  return message;
}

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
#if mjVERSION_HEADER < 313
    mj_makeEmptyFileVFS(files.get(), name.c_str(), size);
    std::memcpy(files->filedata[0], text->data(), size);
#else
    mj_addBufferVFS(files.get(), name.c_str(), text->data(), size);
#endif
  }
  char message[1000] = "";
  Model model(mj_loadXML(name.c_str(), files.get(), message, sizeof message), mj_deleteModel);
  if (!model) Fail("MuJoCo cannot load {}: {}", name, WithAdvice(message));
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

int Actuators(const mjModel& model) {
#if mjVERSION_HEADER >= 3011000
  return static_cast<int>(model.nactuator);
#else
  return static_cast<int>(model.nu);
#endif
}

std::vector<Input> Inputs(const mjModel& model) {
  std::vector<Input> inputs;
  for (int i = 0; i < Actuators(model); ++i) {
    const std::string actuator = Name(model, mjOBJ_ACTUATOR, i);
#if mjVERSION_HEADER >= 3011000
    if (model.actuator_ctrlnum[i] != 1) {
      for (int k = 0; k < model.actuator_ctrlnum[i]; ++k) {
        const char* input = mj_actuatorInputName(&model, i, k);
        inputs.push_back({actuator, actuator + ' ' + (input ? input : std::to_string(k))});
      }
      continue;
    }
#endif
    inputs.push_back({actuator, actuator});
  }
  return inputs;
}

bool Step(const mjModel& model, int steps, mjData& data) {
  // MuJoCo prints a warning only while its count is 0, so all counts start higher. On divergence it
  // resets them to 0, and then counts the warning that was the cause.
  constexpr int kCount = 1 << 20;
  const Quiet guard;
  for (mjWarningStat& warning : data.warning) warning.number = kCount;
  const auto untroubled = [&] {
    return std::ranges::all_of(data.warning, [](auto& one) { return one.number == kCount; });
  };
  try {
    for (int i = 0; i < steps && untroubled(); ++i) mj_step(&model, &data);
    if (untroubled()) return true;
    FailureWatch::Report([&] {
      // Divergence is last in the list, and whatever follows its reset is not the cause.
      int kind = mjNWARNING - 1;
      while (kind > 0 && data.warning[kind].number % kCount == 0) --kind;
      return std::string("MuJoCo: ") + mju_warningText(kind, data.warning[kind].lastinfo);
    });
  } catch (const std::runtime_error& error) {
    FailureWatch::Report([&] { return error.what(); });
  }
  mj_resetData(&model, &data);
  return false;
}

}  // namespace knr::mj
#endif
