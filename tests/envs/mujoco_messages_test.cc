// When MuJoCo cannot load or step a model, the user learns why.
#include "envs/plain_mujoco.h"
#include "knr/core/repeated.h"
#include "knr/envs/mujoco.h"

namespace knr {
namespace {

// The message of an episode that fails at once. The robot is wrapped in another Dynamics.
std::string Failure(const std::string& mjcf, const Vector& start, double control) {
  const MujocoPtr robot = ParseMjcf(mjcf);
  const Task task{.problem = {.observations = robot->state_space(),
                              .controls = robot->control_space(),
                              .cost = QuadraticCost({Vector(robot->states()), {0}}),
                              .steps = 1},
                  .dynamics = Repeated(robot, 2),
                  .start = [&](Random&) { return start; }};
  try {
    Simulation(task, 1, 1).Step(Vector{control});
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

// A lift, made of so many spheres of 1 kg, a metre above a floor.
std::string Lift(int spheres, const std::string& size = "") {
  std::string mjcf = "<mujoco><size " + size + R"(/><worldbody><geom type="plane" size="0 0 1"/>
    <body pos="0 0 1"><joint name="z" type="slide"/>)";
  for (int i = 0; i < spheres; ++i) mjcf += R"(<geom size="0.1" mass="1"/>)";
  return mjcf + R"(</body></worldbody><actuator><motor joint="z"/></actuator></mujoco>)";
}

TEST(MujocoMessages, AFailedEpisodeGivesMujocosReason) {
  const auto expect = [](const std::string& message, const std::string& words) {
    EXPECT_TRUE(message.contains(words)) << message;
  };
  expect(Failure(Lift(1), {0, 1e11}, 0), mju_warningText(mjWARN_BADQVEL, 0));
  expect(Failure(Lift(1), {0, 0}, 1e15), mju_warningText(mjWARN_BADCTRL, 0));
  expect(Failure(Lift(1), {0, 9.99999e9}, 9e9), "\"z velocity\" has reached");
  const bool old = mj_version() < 230;
  expect(Failure(Lift(200, old ? "nconmax='20'" : "memory='100K'"), {-1, 0}, 0),
         old ? "contact buffer is full" : "memory");
}

TEST(MujocoMessages, AModelForVersion3LoadsOrSaysWhatToDo) {
  const std::string mjcf = TwoLinks(R"(<actuator><motor joint="a" ctrlrange="-1 2"/></actuator>)");
  if (mj_version() >= 300) {
    EXPECT_EQ(ParseMjcf(mjcf)->control_space().upper, Vector{2});
    return;
  }
  for (const char* words : {"ctrllimited", mj_versionString(), "micromamba", "autolimits"}) {
    EXPECT_REFUSED(ParseMjcf(mjcf), words);
  }
}

}  // namespace
}  // namespace knr
