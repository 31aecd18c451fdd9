#include "knr/envs/mujoco.h"

#include <fstream>

#include "dynamics_laws.h"
#include "knr/core/threads.h"
#include "knr/envs/laikago.h"
#include "knr/envs/norm_cost.h"
#include "knr/envs/tasks.h"
#include "knr/planners/planner.h"

namespace knr {
namespace {

// 2 kg on a rail with no friction, under Euler's semi-implicit steps of 0.01 s.
constexpr char kSled[] = R"(<mujoco><option timestep="0.01"/>
  <worldbody><body><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1" mass="2"/></body></worldbody>
  <actuator><motor name="push" joint="rail"/></actuator>
  <sensor><jointpos name="place" joint="rail"/></sensor>
</mujoco>)";

class Mujoco : public ::testing::Test {
 protected:
  void SetUp() override {
    if (HasMujoco()) return;
    EXPECT_REFUSED(ParseMjcf(kSled), "MuJoCo");
    GTEST_SKIP() << "built without MuJoCo";
  }
};

Episode RandomEpisode(Task task, int steps) {
  task.problem.steps = steps;
  Simulation simulation(task, 1, 1);
  Random random(1);
  while (!simulation.done()) simulation.Step(task.problem.controls.Sample(random));
  return simulation.record();
}

TEST_F(Mujoco, StepsAndDerivativesHaveTheirClosedForms) {
  const MujocoPtr sled = ParseMjcf(kSled, {.substeps = 3, .sensors = {"place"}});
  // The sensor was read before the last substep.
  EXPECT_LT(MaxDifference((*sled)({1, 2, 0}, {4}), Vector{1.0612, 2.06, 1.0406}), 1e-12);
  Matrix jacobian(3, 4);
  Scratch scratch;
  sled->Linearize(Vector{1, 2, 0}, Vector{4}, jacobian, scratch);
  EXPECT_LT(
      MaxDifference(jacobian, Matrix{{1, 0.03, 0, 3e-4}, {0, 1, 0, 0.015}, {1, 0.02, 0, 1.5e-4}}),
      1e-8);
  EXPECT_EQ(sled->state_space().names,
            (std::vector<std::string>{"rail", "rail velocity", "place"}));
}

TEST_F(Mujoco, AStepDependsOnTheStateAndTheControlAlone) {
  // Beforehand, since a rounding can make or break a contact.
  const auto rounded = [](const Matrix& m) {
    Scratch scratch;
    Scratch::Frame frame(scratch);
    return ToRows(ToBatch(Matrix(m.Rows(0, 60)), frame), m.cols());
  };
  for (const Task& task : {InvertedPendulum(), Reacher(), Hopper(), ArmHand({})}) {
    const Episode episode = RandomEpisode(task, 60);
    const Matrix& states = episode.states.rows() > 0 ? episode.states : episode.observations;
    for (int t = 59; t >= 0; --t) {
      EXPECT_EQ((*task.dynamics)(RowOf(states, t), RowOf(episode.controls, t)),
                RowOf(states, t + 1));
    }
    Matrix next(60, states.cols());
    WithThreads(7, [&] { task.dynamics->StepRows(states.Rows(0, 60), episode.controls, next); });
    EXPECT_EQ(next, Matrix(states.Rows(1, 60)));
    const Vector errors = BatchErrors(*task.dynamics, rounded(states), rounded(episode.controls));
    EXPECT_LT(MaxDifference(errors, Vector(states.cols())), 1e-5);
  }
}

TEST_F(Mujoco, PlansAreTheSameOnAnyThreads) {
  const Task task = Hopper();
  const Vector x = RowOf(RandomEpisode(task, 40).states, 40);
  const auto plan = [&](int threads) {
    const auto planner = MakePlanner(task.problem.controls, {.horizon = 5, .samples = 70});
    WithThreads(threads, [&] { planner->Plan(*task.dynamics, *task.problem.cost, x); });
    return Matrix(planner->controls());
  };
  EXPECT_EQ(plan(1), plan(2));
  EXPECT_EQ(plan(1), plan(7));
}

TEST_F(Mujoco, ADivergingStepIsNotFiniteAndLeavesNoTrace) {
  const MujocoPtr sled = ParseMjcf(kSled, {.substeps = 3});
  const Vector before = (*sled)({1, 2}, {4});
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  for (const Vector& z : {Vector{0, 1e11, 0}, Vector{0, 0, 1e15}, Vector{0, 9.99999e9, 9e9}}) {
    EXPECT_TRUE(std::isnan((*sled)({z[0], z[1]}, {z[2]})[0]));
    EXPECT_EQ((*sled)({1, 2}, {4}), before);
  }
  EXPECT_EQ(::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr(),
            "");
  EXPECT_FALSE(std::filesystem::exists("MUJOCO_LOG.TXT"));

  // A reset to rest would be the best that this cost could ask for.
  const auto planner = MakePlanner({{-1e12}, {1e12}}, {.horizon = 3});
  planner->Plan(*sled, *QuadraticCost({{1, 0}, {0}}), Vector{1, 0});
  EXPECT_LT(MaxDifference(planner->controls(), Matrix(3, 1)), 1e10);
}

TEST_F(Mujoco, ABadModelGivesTheCause) {
  EXPECT_REFUSED(ParseMjcf("<mujoco><wrldbody/></mujoco>"), "wrldbody");
  EXPECT_REFUSED(ParseMjcf("<mujoco/>"), "no joints");
  EXPECT_REFUSED(ParseMjcf(kSled, {.sensors = {"plase"}}), "did you mean \"place\"");
  EXPECT_REFUSED(LoadMjcf("absent.xml"), "absent.xml");
}

TEST_F(Mujoco, TheChecksumFollowsTheModelAndNotItsTextOrFolder) {
  namespace fs = std::filesystem;
  const TemporaryFile folder;
  const auto checksum = [&](const std::string& name, const std::string& extra, int height) {
    const fs::path home = folder.path / name;
    fs::create_directories(home / "parts");
    std::ofstream(home / "top.xml") << "<mujoco>" << extra << R"(<include file="parts/a.xml"/>
      <worldbody><body><joint/><geom type="mesh" mesh="tip"/></body></worldbody></mujoco>)";
    std::ofstream(home / "parts/a.xml")
        << R"(<mujoco><asset><mesh name="tip" file="parts/tip.obj"/></asset></mujoco>)";
    std::ofstream(home / "parts/tip.obj") << "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 " << height
                                          << "\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
    const std::uint32_t sum = LoadMjcf(home / "top.xml")->Checksum();
    EXPECT_EQ(LoadMjcf(fs::relative(home / "top.xml"))->Checksum(), sum);
    return sum;
  };
  const std::uint32_t plain = checksum("plain", "", 1);
  EXPECT_EQ(checksum("commented", "\n  <!-- a comment -->\n", 1), plain);
  EXPECT_NE(checksum("taller", "", 2), plain);
  EXPECT_NE(checksum("slower", R"(<option timestep="0.1"/>)", 1), plain);
  EXPECT_NE(checksum("damped", R"(<default><joint damping="1"/></default>)", 1), plain);
  fs::remove_all(folder.path);
}

TEST_F(Mujoco, TheHandHasItsDegreesOfFreedomAndNoModelIsRight) {
  const Task task = ArmHand({});
  const auto& robot = dynamic_cast<const MujocoDynamics&>(*task.dynamics);
  EXPECT_EQ(robot.Sensor("palm")[0] - robot.positions(), 33);
  const Episode episode = RandomEpisode(task, 25);
  for (int model = 1; model <= 6; ++model) {
    Matrix next(25, robot.states());
    ArmHand({model}).planning_model->StepRows(episode.observations.Rows(0, 25), episode.controls,
                                              next);
    EXPECT_GT(MaxDifference(next, episode.observations.Rows(1, 25)), 1e-3) << model;
  }
}

TEST_F(Mujoco, TheQuadrupedFallsWithNoForces) {
  const Laikago robot(0.2);
  Random random(1);
  Vector x = robot.start(random);
  EXPECT_FALSE(Laikago::HasFallen(x));
  for (int t = 0; t < 50 && !Laikago::HasFallen(x); ++t) x = (*robot.dynamics)(x, Vector(12));
  EXPECT_TRUE(Laikago::HasFallen(x));
}

TEST(NormCost, IsItsFormula) {
  const CostPtr cost = NormCost(3, 1,
                                {{{0, 1}, 2, Norm::kL2, {1, 1}},
                                 {{0, 3}, 0.5, Norm::kSquared, {0, 0}},
                                 {{2}, 3, Norm::kL1, {1}, {1}}});
  Scratch scratch;
  EXPECT_NEAR(cost->Running({Vector(3), Vector{2}, Vector{4, 5, -1}}, scratch), 10 + 10 + 21, 1e-6);
  ExpectConsistent(*cost, Random(1).Normal(4, 7), 1e-3);
}

}  // namespace
}  // namespace knr
