#include "mujoco_bench.h"

#include <mujoco/mujoco.h>
#include <unistd.h>

#include <fstream>

#include "knr/envs/mujoco.h"
#include "knr/planners/rollouts.h"

namespace {

constexpr int kSamples = 128, kHorizon = 20, kSubsteps = 4;

// It starts just above the floor, and has a motor in each joint.
struct Chain {
  explicit Chain(int links) : controls(knr::Random(100).Normal(kSamples, kHorizon * links)) {
    std::ofstream file(path);
    file
        << R"(<mujoco><worldbody><geom type="plane" size="0 0 1"/><body pos="0 0 0.035"><freejoint/><geom size="0.03"/>)";
    for (int i = 0; i < links; ++i) {
      file
          << R"(<body pos="0.1 0 0"><geom type="capsule" size="0.02" fromto="0 0 0 0.05 0 0"/><joint armature="0.01" axis="0 1 )"
          << i % 2 << R"(" name="j)" << i << R"("/>)";
    }
    for (int i = 0; i <= links; ++i) file << "</body>";
    file << "</worldbody><actuator>";
    for (int i = 0; i < links; ++i) file << R"(<motor joint="j)" << i << R"("/>)";
    file << "</actuator></mujoco>";
  }
  ~Chain() { std::filesystem::remove(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("knr-bench-" + std::to_string(getpid()) + ".xml");
  knr::Matrix controls;  // one row a rollout
};

}  // namespace

void MujocoRollouts(benchmark::State& state, const std::vector<int>& links) {
  const Chain chain(links.at(0));
  const knr::MujocoPtr robot = knr::LoadMjcf(chain.path, {.substeps = kSubsteps});
  const knr::CostPtr cost =
      knr::QuadraticCost({knr::Vector(robot->states(), 1), knr::Vector(links[0], 1)});
  const knr::Vector start = robot->Start();
  knr::Rollouts rollouts(kSamples, kHorizon, links[0]);
  while (state.KeepRunning()) {
    rollouts.Run({*robot, *cost, start}, kHorizon,
                 [&](int tile, knr::Tile* controls, knr::Scratch&) {
                   for (int k = 0; k < knr::kTileSize; ++k)
                     knr::WriteSample(chain.controls[tile * knr::kTileSize + k], k,
                                      {controls, 0, knr::kTileSize});
                 });
  }
}

void MujocoBare(benchmark::State& state, const std::vector<int>& links) {
  const Chain chain(links.at(0));
  const std::unique_ptr<mjModel, void (*)(mjModel*)> model(
      mj_loadXML(chain.path.c_str(), nullptr, nullptr, 0), mj_deleteModel);
  const std::unique_ptr<mjData, void (*)(mjData*)> data(mj_makeData(model.get()), mj_deleteData);
  while (state.KeepRunning()) {
    for (int k = 0; k < kSamples; ++k) {
      std::copy_n(model->qpos0, model->nq, data->qpos);
      std::fill_n(data->qvel, model->nv, 0);
      for (int t = 0; t < kHorizon; ++t) {
        std::copy_n(chain.controls[k].begin() + std::ptrdiff_t{t} * links[0], links[0], data->ctrl);
        // A step must follow from the state alone, so the solver starts cold in both.
        std::fill_n(data->qacc_warmstart, model->nv, 0);
        for (int i = 0; i < kSubsteps; ++i) mj_step(model.get(), data.get());
      }
    }
  }
}
