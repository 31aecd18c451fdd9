"""A trained agent against a new one, over the eight episodes after its pendulum has changed.

python bench/changes.py [SEED...], in the environment of environment.yml.
"""

import pickle
import sys

import gymnasium
import knr
import numpy as np

CHANGES = {"torque 0.6": (0.6, 10), "sign flipped": (-1, 10), "gravity 13": (1, 13)}


def play(agent: knr.Agent, gain: float, gravity: float, seed: int, episodes: int) -> float:
    """The mean return."""
    env, total = gymnasium.make("Pendulum-v1", g=gravity), 0.0
    for episode in range(episodes):
        seen, _ = env.reset(seed=100 * seed + episode)
        agent.begin_episode()
        for _ in range(200):
            action = agent.act(seen)
            after, reward, *_ = env.step(gain * action)
            agent.observe(seen, action, float(reward), after)
            agent.refine()
            seen, total = after, total + float(reward)
    return total / episodes


def new_agent(seed: int) -> knr.Agent:
    env = gymnasium.make("Pendulum-v1")
    return knr.Agent(env.observation_space, env.action_space, seed, steps=200, threads=1)


def main() -> None:
    returns: dict[str, list[list[float]]] = {name: [] for name in CHANGES}
    for seed in map(int, sys.argv[1:] or range(300, 304)):
        trained = new_agent(seed)
        play(trained, 1, 10, seed, 6)
        for name, change in CHANGES.items():
            agents = pickle.loads(pickle.dumps(trained)), new_agent(seed)
            returns[name].append([play(agent, *change, seed + 1000, 8) for agent in agents])
            print(f"seed {seed}, {name}: {np.round(returns[name][-1])}, {agents[0].changes} seen")
    for name, pairs in returns.items():
        print("{}: trained {:.0f}, new {:.0f}".format(name, *np.mean(pairs, axis=0)))


if __name__ == "__main__":
    main()
