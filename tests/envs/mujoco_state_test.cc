// All the state that MuJoCo keeps is either carried from step to step or refused.
#include "envs/plain_mujoco.h"
#include "knr/envs/mujoco.h"

namespace knr {
namespace {

// Compares 20 steps with a plain loop. `sensors` must be all of the model's.
void ExpectSameAsMujoco(const std::string& mjcf, const std::vector<std::string>& sensors,
                        int hidden, const std::string& keyframe = "") {
  const MujocoPtr robot = ParseMjcf(mjcf, {.substeps = 3, .sensors = sensors});
  PlainMujoco plain(mjcf);
  if (!keyframe.empty()) mj_resetDataKeyframe(plain.model, plain.data, 0);
  Random random(1);
  Vector x = robot->Start(nullptr, keyframe);
  for (int t = 0; t < 20; ++t) {
    const Vector u = robot->control_space().Sample(random), expected = plain.Step(u, 3);
    (*robot)(robot->Start(), u);  // as a planner would, between two real steps
    x = (*robot)(x, u);
    ASSERT_LT(MaxDifference(Vector(x.begin(), x.begin() + std::ssize(expected)), expected), 1e-12);
  }
  EXPECT_EQ(robot->hidden(), hidden);
  EXPECT_EQ(robot->state_space().names.size(), x.size());
}

TEST(MujocoState, AKeyframeSetsMocapPosesAndTheControl) {
  const std::string mjcf = R"(<mujoco><worldbody>
      <body mocap="true" pos="5 0 0"/>
      <body name="hand" mocap="true"><geom size="0.1" contype="0" conaffinity="0"/></body>
      <body name="box"><freejoint name="box"/><geom size="0.1"/></body></worldbody>
    <equality><weld body1="hand" body2="box"/></equality>
    <actuator><motor joint="box"/></actuator>
    <keyframe><key name="up" ctrl="0.7" mpos="5 0 0 0 0 0.5" mquat="1 0 0 0 0.8 0.6 0 0"/></keyframe>
  </mujoco>)";
  ExpectSameAsMujoco(mjcf, {}, 7, "up");
  ExpectSameAsMujoco(mjcf, {}, 7);
  const MujocoPtr robot = ParseMjcf(mjcf);
  EXPECT_EQ(robot->Geoms(robot->Start(nullptr, "up"))[0].centre[2], 0.5);
  EXPECT_EQ(robot->StartControl("up"), Vector{0.7});
  EXPECT_EQ(robot->StartControl(), Vector{0});
}

TEST(MujocoState, AClockRunsOnFromTheKeyframe) {
  ExpectSameAsMujoco(TwoLinks(R"(<sensor><clock name="clock"/></sensor>
                                 <keyframe><key name="late" time="2"/></keyframe>)"),
                     {"clock"}, 1, "late");
}

TEST(MujocoState, StartNoiseTurnsQuaternions) {
  const std::string mjcf = R"(<mujoco><worldbody>
      <body><joint type="slide"/><geom size="0.1"/></body>
      <body pos="1 0 0" quat="1 2 3 4"><freejoint/><geom size="0.1"/></body>
      <body pos="2 0 0"><joint type="ball"/><geom size="0.1"/></body></worldbody></mujoco>)";
  const MujocoPtr robot = ParseMjcf(mjcf);
  const PlainMujoco plain(mjcf);
  Random random(1), same(1);
  const MujocoDynamics::Change wrapped = [&](VectorRef q, VectorRef v) {
    Jitter(0.5, random)(q, v);
  };
  for (const MujocoDynamics::Change& change : {Jitter(0.5, random), wrapped}) {
    const Vector start = robot->Start(change);
    Vector noise(20), drawn(20);
    mj_differentiatePos(plain.model, noise.data(), 1, plain.model->qpos0, start.data());
    std::copy_n(start.begin() + 12, 10, noise.begin() + 10);
    for (double& one : drawn) one = same.Uniform(-0.5, 0.5);
    EXPECT_LT(MaxDifference(noise, drawn), 1e-12);
  }
}

TEST(MujocoState, ACallbackKeepsItsUserData) {
  const std::string mjcf = TwoLinks(R"(<size nuserdata="1"/>)");
  EXPECT_EQ(ParseMjcf(mjcf)->states(), 4);
  mjcb_passive = [](const mjModel*, mjData* data) {
    data->qfrc_passive[0] -= data->userdata[0] += data->qvel[0];
  };
  ExpectSameAsMujoco(mjcf, {}, 1);
  mjcb_passive = nullptr;
}

#if mjVERSION_HEADER >= 300
TEST(MujocoState, APluginKeepsItsStateAndTheTime) {
  const std::string mjcf = TwoLinks(R"(<extension><plugin plugin="knr.integral"/></extension>
    <actuator><plugin plugin="knr.integral" joint="a"/></actuator>)");
  if (!mjp_getPlugin("knr.integral", nullptr)) {
    EXPECT_REFUSED(ParseMjcf(mjcf), "knr.integral");
    EXPECT_REFUSED(ParseMjcf(mjcf), "mj_loadPluginLibrary");
    mjpPlugin plugin;
    mjp_defaultPlugin(&plugin);
    plugin.name = "knr.integral";
    plugin.capabilityflags = mjPLUGIN_ACTUATOR;
    plugin.nstate = [](const mjModel*, int) { return 1; };
    plugin.reset = [](const mjModel*, mjtNum* state, void*, int) { *state = 1; };
    plugin.compute = [](const mjModel*, mjData* data, int, int) {
      data->actuator_force[0] = data->plugin_state[0] + data->time;
    };
    plugin.advance = [](const mjModel*, mjData* data, int) { *data->plugin_state += *data->ctrl; };
    mjp_registerPlugin(&plugin);
  }
  ExpectSameAsMujoco(mjcf, {}, 2);
}
#endif

TEST(MujocoState, EachInputOfAnActuatorIsAControl) {
  if (mj_version() < 3012000) GTEST_SKIP() << "needs MuJoCo 3.12";
  const std::string mjcf = TwoLinks(R"(<actuator>
    <pid name="servo" joint="a" kp="3" kv="0.1" ki="2" ctrlrange="-1 1" velrange="-2 2"/>
    <dcmotor name="brake" joint="a" motorconst="0.1" resistance="1" input="none"/>
    <motor name="push" joint="b" ctrlrange="-3 3"/></actuator>)");
  ExpectSameAsMujoco(mjcf, {}, 0);
  const MujocoPtr robot = ParseMjcf(mjcf);
  EXPECT_EQ(robot->control_space().names,
            (std::vector<std::string>{"servo pos", "servo vel", "push"}));
  EXPECT_EQ(robot->control_space().upper, (Vector{1, 2, 3}));
  EXPECT_EQ(robot->Actuator("servo"), (std::vector{0, 1}));
  EXPECT_EQ(robot->Actuator("servo vel"), std::vector{1});
  EXPECT_EQ(robot->Actuator("push"), std::vector{2});
}

TEST(MujocoState, DelaysIntervalsAndSleepAreRefusedByName) {
  if (mj_version() < 3005000) GTEST_SKIP() << "needs MuJoCo 3.5";
  const auto motor = [](const std::string& attributes) {
    return "<actuator><motor name='m' joint='a' nsample='9' " + attributes + "/></actuator>";
  };
  const auto sensor = [](const std::string& attributes) {
    return "<sensor><jointvel name='s' joint='a' nsample='9' " + attributes + "/></sensor>";
  };
  EXPECT_REFUSED(ParseMjcf(TwoLinks(motor("delay='0.01'"))), "actuator \"m\" has a delay");
  EXPECT_REFUSED(ParseMjcf(TwoLinks("<option><flag sleep='enable'/></option>")), "sleep");
  EXPECT_REFUSED(ParseMjcf(TwoLinks(sensor("delay='0.01'")), {.sensors = {"s"}}),
                 "sensor \"s\" has a delay");
  EXPECT_REFUSED(ParseMjcf(TwoLinks(sensor("interval='0.01'")), {.sensors = {"s"}}),
                 "sensor \"s\" has an interval");
  // A history that nothing reads does no harm.
  ExpectSameAsMujoco(TwoLinks(motor("") + sensor("")), {"s"}, 0);
  const MujocoPtr unread = ParseMjcf(TwoLinks(sensor("delay='0.01' interval='0.01'")));
  EXPECT_EQ((*unread)({1, 2, 3, 4}, {}), (*ParseMjcf(TwoLinks("")))({1, 2, 3, 4}, {}));
}

TEST(MujocoState, ASensorThatWouldReadZeroIsRefused) {
  EXPECT_REFUSED(ParseMjcf(TwoLinks(R"(<option><flag sensor="disable"/></option>
                                       <sensor><clock name="s"/></sensor>)"),
                           {.sensors = {"s"}}),
                 "\"s\" is turned off");
  EXPECT_REFUSED(ParseMjcf(TwoLinks(R"(<sensor><user name="s" objtype="site" objname="tip" dim="1"
                                       datatype="real" needstage="pos"/></sensor>)"),
                           {.sensors = {"s"}}),
                 "mjcb_sensor");
}

}  // namespace
}  // namespace knr
