// Which hinges are angles. MuJoCo itself says whether whole turns make a difference.
#include "envs/plain_mujoco.h"
#include "knr/envs/mujoco.h"

namespace knr {
namespace {

std::string In(const std::string& section, const std::string& elements) {
  return "<" + section + ">" + elements + "</" + section + ">";
}

// The fixed tendon "t", which winds on the hinge "a".
std::string Rope(const std::string& attributes = "") {
  return In("tendon", "<fixed name='t' " + attributes + "><joint joint='a' coef='0.1'/></fixed>");
}

void ExpectAngles(const std::vector<int>& angles, const std::string& sections,
                  const std::string& a = "") {
  SCOPED_TRACE(sections + a);
  const std::string mjcf = TwoLinks(sections, a);
  PlainMujoco plain(mjcf);
  const auto after_turns = [&](int hinge, int turns) {
    mj_resetData(plain.model, plain.data);
    plain.data->qpos[0] = 0.3;
    plain.data->qpos[1] = -0.2;
    plain.data->qpos[hinge] += 2 * kPi * turns;
    Vector state = plain.Step(Vector(plain.model->nu, 0.5), 3);
    state[hinge] -= 2 * kPi * turns;
    return state;
  };
  std::vector<int> periodic;
  for (const int hinge : {0, 1}) {
    if (MaxDifference(after_turns(hinge, 0), after_turns(hinge, 21)) < 1e-7) {
      periodic.push_back(hinge);
    }
  }
  EXPECT_EQ(periodic, angles);
  MujocoOptions options;
  if (plain.model->nsensor > 0) options.sensors = {"s"};
  EXPECT_EQ(ParseMjcf(mjcf, options)->state_space().angles, angles);
}

TEST(MujocoAngles, AHingeWhoseTurnsMatterIsNoAngle) {
  ExpectAngles({1}, "", "stiffness='1'");
  ExpectAngles({1}, "", "limited='true' range='-900 900'");
  ExpectAngles({1}, In("actuator", "<position joint='a'/>"));
  ExpectAngles({1}, In("actuator", "<position jointinparent='a'/>"));
  ExpectAngles({1}, In("actuator", "<general joint='a' gaintype='affine' gainprm='1 1 0'/>"));
  ExpectAngles({1}, Rope("stiffness='1'"));
  ExpectAngles({1}, Rope("limited='true' range='-10 10'"));
  ExpectAngles({1}, Rope() + In("actuator", "<position tendon='t'/>"));
  ExpectAngles({1}, Rope() + In("equality", "<tendon tendon1='t'/>"));
  ExpectAngles({1}, In("equality", "<joint joint1='a'/>"));
  ExpectAngles({}, In("equality", "<joint joint1='a' joint2='b' polycoef='0 0.5 0 0 0'/>"));
}

TEST(MujocoAngles, AHingeWhoseTurnsASensorReadsIsNoAngle) {
  const auto sensor = [](const std::string& text) { return In("sensor", text + " name='s'/>"); };
  ExpectAngles({0}, sensor("<jointpos joint='b'"));
  ExpectAngles({1}, Rope() + sensor("<tendonpos tendon='t'"));
  ExpectAngles({1},
               In("actuator", "<motor name='m' joint='a'/>") + sensor("<actuatorpos actuator='m'"));
  ExpectAngles({}, sensor("<framequat objtype='site' objname='tip'"));
  ExpectAngles({0}, sensor("<framequat objtype='site' objname='tip' reftype='xbody' "
                           "refname='upper'"));
  ExpectAngles({0, 1}, sensor("<framepos objtype='site' objname='tip'"));
  ExpectAngles({0, 1}, sensor("<jointvel joint='a'"));
  // A sensor that is not in the state makes no difference.
  EXPECT_EQ(ParseMjcf(TwoLinks(sensor("<jointpos joint='b'")))->state_space().angles.size(), 2);
}

TEST(MujocoAngles, APeriodicHingeIsAnAngle) {
  ExpectAngles({0, 1}, In("actuator", "<motor joint='a'/><velocity joint='b'/>"));
  ExpectAngles({0, 1}, Rope("damping='1'") + In("actuator", "<motor tendon='t'/>"));
  ExpectAngles({0, 1}, In("tendon",
                          "<spatial name='t' stiffness='9'><site site='post'/>"
                          "<site site='tip'/></spatial>") +
                           In("actuator", "<position tendon='t'/>"));
  ExpectAngles({0, 1}, In("equality", "<joint joint1='a' joint2='b' active='false'/>"));
  ExpectAngles({0, 1}, In("equality", "<weld body1='lower'/>"));
  ExpectAngles({0, 1}, In("option", "<flag limit='disable'/>"), "limited='true' range='-9 9'");
}

TEST(MujocoAngles, RecentActuatorsAndSpringsAreToldApart) {
  if (mj_version() < 3012000) GTEST_SKIP() << "needs MuJoCo 3.12";
  const auto motor = [](const std::string& attributes) {
    return In("actuator", "<dcmotor joint='a' motorconst='1' resistance='1' " + attributes + "/>");
  };
  ExpectAngles({1}, "", "stiffness='0 0 1e-6'");
  ExpectAngles({1}, Rope("stiffness='0 0 1e-3'"));
  ExpectAngles({0}, In("actuator", "<pid joint='a' kp='0' kv='1'/><pid joint='b' kp='1'/>"));
  ExpectAngles({1}, In("actuator", "<pid joint='a' kp='0' ki='1'/>"));
  ExpectAngles({0, 1}, motor(""));
  ExpectAngles({0, 1}, motor("cogging='1 6 0.3'"));
  ExpectAngles({1}, motor("cogging='1 6 0.3' gear='0.3'"));
  ExpectAngles({1}, motor("input='pos' controller='1 0 0'"));
  ExpectAngles({0, 1}, motor("input='vel' controller='0 0 1'"));
  ExpectAngles({0, 1}, In("actuator", "<position site='tip' refsite='post' gear='0 0 0 0 1 0'/>"));
}

}  // namespace
}  // namespace knr
