"""A ball on a beam must follow a moving target, and never touch the end stops."""

from types import SimpleNamespace

import knr
import numpy as np

STEP, STOP = 0.02, 0.4  # seconds, metres
targets = 0.25 * np.sin(np.arange(1500) * STEP * 1.3)[:, None]


class Rig:
    """Stands for the hardware. A slow servo tilts the beam, and only the ball is seen."""

    def __init__(self, seed: int) -> None:
        self.ball, self.speed, self.tilt = 0.05, 0.0, 0.0
        self.rng = np.random.default_rng(seed)

    def step(self, command: float) -> np.ndarray:
        self.tilt += 0.25 * (command - self.tilt)
        self.speed += STEP * (7 * np.sin(self.tilt) - 0.1 * self.speed)
        self.ball += STEP * self.speed
        return np.array([self.ball + self.rng.normal(0, 2e-4)])


class PoorPd:
    """The controller that the rig came with. It is safe, and lags far behind."""

    def __init__(self) -> None:
        self.time, self.last = 0, 0.05

    def __call__(self, seen: np.ndarray) -> list[float]:
        error, speed = targets[self.time, 0] - seen[0], (seen[0] - self.last) / STEP
        self.time, self.last = self.time + 1, seen[0]
        return [0.6 * error - 0.4 * speed]


def follow(seed: int) -> np.ndarray:
    """Returns where the ball was at each step."""
    agent = knr.Agent(
        SimpleNamespace(low=[-np.inf], high=[np.inf]),
        SimpleNamespace(low=[-0.25], high=[0.25]),
        seed,
        limits=(-STOP, STOP),
        fallback=PoorPd(),
        reward=lambda x, u, r: -((x[:, 0] - r[:, 0]) ** 2) - 1e-3 * u[:, 0] ** 2,
    )
    rig, seen, path = Rig(seed), np.array([0.05]), []
    agent.begin_episode()
    for time in range(len(targets)):
        path.append(rig.ball)
        action = agent.act(seen, reference=targets[time:])
        after = rig.step(action[0])
        agent.observe(seen, action, None, after)
        agent.refine()  # on real hardware, give the agent period=STEP in place of this
        seen = after
    return np.array(path)


if __name__ == "__main__":
    path = follow(seed=0)
    errors = 1000 * (path - targets[:, 0])
    print(f"the error fell from {errors[:100].std():.0f} mm to {errors[-300:].std():.1f} mm")
    assert np.abs(path).max() < STOP and errors[-300:].std() < 10
