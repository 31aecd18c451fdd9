"""Learns a Gymnasium environment in one call, then goes on in a loop of its own."""

import gymnasium
import knr

env = gymnasium.make("Pendulum-v1")
result = knr.learn(env, episodes=4, seed=0)
print("returns:", [round(value) for value in result.returns])

result.agent.save("pendulum.knr")
agent = knr.Agent.load("pendulum.knr")
observation, info = env.reset(seed=1)
agent.begin_episode()
for _ in range(200):
    action = agent.act(observation, budget=0.02)
    next_observation, reward, terminated, truncated, info = env.step(action)
    agent.observe(observation, action, float(reward), next_observation, terminated)
    observation = next_observation
assert observation[0] > 0.99, "the pendulum should be upright"
