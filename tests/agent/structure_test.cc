// An agent finds a delay, a hidden state and sensor noise by itself.
#include "knr/core/adaptor.h"
#include "knr/experiment/episodes.h"
#include "testing.h"

namespace knr {
namespace {

// A mass that must be held at 0. Its state is (position, speed, two forces on their way).
template <int kDelay>
Task Mass(int seen) {
  return {.problem = {.observations = Space::Unbounded(seen),
                      .controls = {{-1}, {1}},
                      .cost = MakeCost<1, 1>([](const auto* x, const auto* u) {
                        return x[0] * x[0] + 0.01 * u[0] * u[0];
                      }),
                      .steps = 40,
                      .horizon = 15},
          .dynamics = MakeDynamics<4, 1>([](const auto* x, const auto* u, auto* next) {
            next[1] = 0.95 * x[1] + 0.3 * (kDelay == 0 ? u[0] : x[3]);
            next[0] = x[0] + 0.3 * next[1];
            next[2] = u[0];
            next[3] = x[2];
          }),
          .start = [](Random& random) { return Vector{random.Uniform(-2, 2), 0, 0, 0}; }};
}

AgentOptions Small() { return {.model = {.features = 32}, .planner = {.samples = 64}}; }

Episode Play(const Task& task, Agent& agent, int first, int last) {
  Simulation simulation(task);
  for (int episode = first; episode < last; ++episode) RunEpisode(simulation, agent, {1, episode});
  return RunEpisode(simulation, agent, {1, last});
}

// The largest distance from 0 in the second half of an episode.
double Miss(const Episode& episode) {
  double most = 0;
  for (int t = 20; t <= 40; ++t) most = std::max(most, std::abs(episode.true_states()(t, 0)));
  return most;
}

TEST(Structure, PerfectSensorsChangeNothing) {
  const Task task = Mass<0>(2);
  AgentOptions pinned = Small();
  pinned.model = pinned.model.Settled();
  pinned.model.sensor_noise = {0};
  Agent free(task.problem, Small()), fixed(task.problem, pinned);
  EXPECT_EQ(Play(task, free, 1, 5).controls, Play(task, fixed, 1, 5).controls);
}

TEST(Structure, ADelayIsFoundUnlessItIsPinned) {
  const Task task = Mass<2>(2);
  Agent agent(task.problem, Small());
  EXPECT_LT(Miss(Play(task, agent, 1, 4)), 0.05);
  EXPECT_EQ(agent.model().history().delay(), 2);
  EXPECT_EQ(agent.model().history().steps(), 0);

  AgentOptions options = Small();
  options.model.delay = options.model.history = 0;
  Agent pinned(task.problem, options);
  Play(task, pinned, 1, 4);
  EXPECT_EQ(pinned.model().history().length(), 0);
  EXPECT_REFUSED(pinned.SetModel(agent.model()), "the model has model.delay = 2, and the agent 0");
}

TEST(Structure, AHiddenSpeedIsFoundWithEveryPlanner) {
  const Task task = Mass<0>(1);
  for (const std::string& planner : PlannerNames()) {
    AgentOptions options = Small();
    options.planner.name = planner;
    Agent agent(task.problem, options);
    EXPECT_LT(Miss(Play(task, agent, 1, 4)), 0.1) << planner;
    EXPECT_EQ(agent.model().history().steps(), 1) << planner;
  }
}

TEST(Structure, SensorNoiseIsMeasuredAndFilteredOut) {
  Task task = Mass<0>(2);
  task.sensor_noise = {0.1, 0.3};
  Agent agent(task.problem, Small());
  EXPECT_LT(Miss(Play(task, agent, 1, 12)), 0.2);
  const NoiseLevels noise = agent.model().noise();
  EXPECT_NEAR(noise.sensor[0], 0.1, 0.02);
  EXPECT_NEAR(noise.sensor[1], 0.3, 0.06);
}

TEST(Structure, ASavedAgentFindsTheSameLater) {
  Task noisy = Mass<0>(2);
  noisy.sensor_noise = {0.1, 0.3};
  Task known = noisy;  // with code that is not saved
  known.problem.prior = {.features = LinearFeatures(3),
                         .nominal = MakeDynamics<2, 1>([](const auto* x, const auto*, auto* next) {
                           next[0] = x[0] + 0.3 * x[1], next[1] = x[1];
                         })};
  for (const Task& task : {Mass<2>(1), noisy, known}) {
    for (const int saved_after : {1, 4}) {
      Agent agent(task.problem, Small());
      Play(task, agent, 1, saved_after);
      Agent loaded = Agent::Load(agent.Save(), task.problem);
      EXPECT_EQ(Play(task, loaded, saved_after + 1, 7).controls,
                Play(task, agent, saved_after + 1, 7).controls);
    }
  }
}

}  // namespace
}  // namespace knr
