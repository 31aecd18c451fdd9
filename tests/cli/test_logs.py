import gzip
import math
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from command import call, refusal, summary, write

COLUMNS = ["--state", "angle,speed", "--control", "torque", "--angles", "angle"]


def log(seed, rows=300, late=0, still=0):
    """Rows of (time, angle, speed, torque) of a pendulum that spins, with a noisy speed."""
    random = np.random.default_rng(seed)
    angle, speed, table = 0.0, 5.0, []
    torques = random.uniform(-2, 3, rows + late)
    for t in range(rows):
        table.append([0.05 * t, (angle + math.pi) % math.tau - math.pi, speed, torques[t]])
        speed += (
            0.2 * torques[t + late] - 0.4 * math.sin(angle) - 0.02 * speed + random.normal(0, 0.01)
        )
        angle += 0.05 * speed
    return np.array(table + [[0.05 * (rows + t), math.pi, 0, 0] for t in range(still)])


def save(name, table):
    np.savetxt(name, table, "%.9g", ",", header="time,angle,speed,torque", comments="")
    return name


def test_a_fit_scores_at_the_noise_level_on_other_logs():
    files = [save(f"{seed}.csv", log(seed)) for seed in range(3)]
    fitted = summary("fit", *files, *COLUMNS, "--out", "fit")
    assert fitted["transitions"] == 3 * 299 and (fitted["history"], fitted["control_shift"]) == (
        0,
        0,
    )
    assert fitted["log_evidence"] > 0 and "95% band" in Path("fit/report.html").read_text()
    scored = summary("score", "fit/model.knr", save("test.csv", log(9, 1000)), "--out", "score")
    assert scored["transitions"] == 999
    assert scored["rmse"] == pytest.approx({"angle": 0.0005, "speed": 0.01}, rel=0.15)
    assert scored["rollout_rmse"]["speed"] == pytest.approx(0.028, rel=0.3)
    assert scored["coverage95"] == pytest.approx({"angle": 0.95, "speed": 0.95}, abs=0.03)
    assert scored["simulation_coverage95"]["speed"] > 0.85
    call("fit", "--config", "fit/config.toml", "--out", "again")
    assert Path("again/model.knr").read_bytes() == Path("fit/model.knr").read_bytes()
    assert summary("score", "--config", "score/config.toml")["rmse"] == scored["rmse"]


def test_a_machine_that_stands_still_does_not_hide_the_noise():
    fitted = summary(
        "fit", save("a.csv", log(1, still=2000)[np.arange(2300) != 300]), *COLUMNS, "--time", "time"
    )
    assert fitted["noise"]["speed"] == pytest.approx(0.01, rel=0.2)


def test_the_shift_is_found_and_history_copes_with_a_wrong_one():
    file = save("a.csv", log(1, 600, late=1))
    assert summary("fit", file, *COLUMNS, "--out", "right")["control_shift"] == 1
    options = ["--control-shift", 2, "--set", "model.history=1", "--out", "history"]
    assert summary("fit", file, *COLUMNS, *options)["transitions"] == 597
    test = save("test.csv", log(2, late=1))
    for folder in ("right", "history"):
        scored = summary("score", f"{folder}/model.knr", test)
        assert scored["rmse"]["speed"] < 0.013 and scored["rollout_rmse"]["speed"] < 0.06


def test_gaps_restarts_and_empty_cells_drop_only_what_they_touch():
    table = np.vstack([np.delete(log(1, 100), [40, 41], axis=0), log(2, 100)])
    table[10, 2] = table[20, 3] = table[30, 0] = np.nan  # two steps, one, and two
    file = write("a.csv", Path(save("a.csv", table)).read_text().replace("nan", "", 1))
    result = call("fit", file, *COLUMNS, "--time", "time", "--json")
    assert '"transitions": 190' in result.stdout and '"splits": 2' in result.stdout
    assert "dropped 5 transitions" in result.stderr


def test_episodes_in_one_file_are_told_apart_or_pointed_out():
    tables = [log(seed, 100) for seed in range(3)]
    separate = summary("fit", *(save(f"{i}.csv", t) for i, t in enumerate(tables)), *COLUMNS)
    joined = np.vstack(tables)
    joined[:, 0] = np.repeat([7, 3, 7], 100)
    text = Path(save("all.csv", joined)).read_text()
    for name, flags in (("Episode", []), ("trial", ["--group", "trial"])):
        file = write("all.csv", text.replace("time", name))
        assert summary("fit", file, *COLUMNS, *flags)["noise"] == separate["noise"]
    joined[100:, 2] += 30
    assert "jumps at transition 100;" in call("fit", save("all.csv", joined), *COLUMNS).stderr
    assert "jumps" not in call("fit", "0.csv", *COLUMNS).stderr
    spinning = log(4, 30)
    assert np.abs(np.diff(spinning[:, 1])).max() > 5
    assert "--angles" in call("fit", save("0.csv", spinning), *COLUMNS[:4]).stderr


def test_a_model_of_other_columns_is_refused():
    call("run", "mountain-car", "--episodes", 1, "--no-oracle", "--out", "a")
    call("fit", "a/trajectories.csv", "--state", "x1,x0", "--control", "u0", "--out", "b")
    assert "another order" in refusal("run", "mountain-car", "--model", "b/model.knr")


def test_a_log_as_people_save_it_gives_the_same_model():
    clean = Path(save("a.csv", log(1, 80))).read_text().splitlines()
    lines = [line.replace(",", ";").replace(".", ",") + ';"a; b";' for line in clean[1:]]
    header = ["\ufeffBench run 7", "", 'Time; "Angle" ;SPEED;torque;Note;']
    write("b.csv", "\r\n".join([*header, *lines[:9], ";;;;;", "", *lines[9:]]))
    for name in "ab":
        call("fit", f"{name}.csv", *COLUMNS, "--time", "time", "--out", name)
    assert Path("a/model.knr").read_bytes() == Path("b/model.knr").read_bytes()


def with_times(stamp):
    return lambda rows: [rows[0], *([stamp(t), *row[1:]] for t, row in enumerate(rows[1:]))]


MIDNIGHT, STEP = datetime(2026, 1, 1), timedelta(seconds=0.05)
LOGGERS = {
    "iso dates": with_times(lambda t: (MIDNIGHT + (t - 30) * STEP).isoformat()),
    "clock times": with_times(lambda t: str((MIDNIGHT + (t - 30) * STEP).time())),
    "units": lambda rows: [rows[0], ["s", "rad", "rad/s", "N m"], *rows[1:]],
    "repeated header": lambda rows: [*rows[:40], rows[0], *rows[40:]],
    "cut short": lambda rows: [*rows, ["4.0", "0.12"]],
}


def fitted_noise(text, *flags, name="b.csv"):
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return summary("fit", name, *COLUMNS, *flags)["noise"]


def as_text(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize("logger", [*LOGGERS, "spaces", "gzip"])
def test_a_log_as_loggers_write_it_gives_the_same_model(logger):
    clean = Path(save("a.csv", log(1, 80))).read_text()
    rows = LOGGERS.get(logger, list)([line.split(",") for line in clean.splitlines()])
    text = as_text(rows, "   " if logger == "spaces" else ",")
    name = "b.csv.gz" if logger == "gzip" else "b.csv"
    assert fitted_noise(text, "--time", "time", name=name) == fitted_noise(clean, "--time", "time")


def test_groups_may_have_names_and_take_turns():
    tables = log(1, 60).tolist(), log(2, 60).tolist()
    header = ["time", "angle", "speed", "torque", "rig"]
    apart = [[*row, i] for i, table in enumerate(tables) for row in table]
    mixed = [[*tables[i][t], name] for t in range(60) for i, name in enumerate(["west", "east"])]
    apart, mixed = (
        fitted_noise(as_text([header, *rows]), "--group", "rig") for rows in (apart, mixed)
    )
    assert mixed == apart


def test_a_slow_column_is_filled_in():
    header = ["angle", "speed", "torque", "warmth", "heater"]
    rows, warmth = [], 0.0
    for t, row in enumerate(log(1, 400)[:, 1:].tolist()):
        rows.append([*row, warmth, t // 40 % 2 == 1])
        warmth += 0.02 * (rows[-1][-1] - warmth)
    columns = ["--state", "angle,speed,warmth", "--control", "torque,heater", "--angles", "angle"]
    columns += ["--set", "model.history=0", "--set", "model.map=fourier"]
    clean = summary("fit", write("a.csv", as_text([header, *rows])), *columns)
    empty = [row if t % 4 == 0 else [*row[:3], "", ""] for t, row in enumerate(rows[:397])]
    held = [[*row[:3], *rows[t - t % 4][3:]] for t, row in enumerate(rows[:397])]
    for slow in (empty, held):
        fitted = summary("fit", write("b.csv", as_text([header, *slow])), *columns)
        assert fitted["transitions"] == 396
        assert fitted["noise"]["speed"] == pytest.approx(clean["noise"]["speed"], rel=0.05)
        assert fitted["noise"]["warmth"] < 0.002


def test_a_free_run_is_scored_after_the_known_rows():
    files = [save(f"{seed}.csv", swings(seed)) for seed in (1, 2)]
    fitted = summary("fit", files[0], "--state", "angle", "--control", "torque", "--out", "fit")
    assert fitted["history"] >= 1 and "times the error" in fitted["choices"]["history"]["reason"]
    scored = summary("score", "fit/model.knr", files[1], "--out", "score")
    assert scored["simulation_rmse"]["angle"] < 0.05 * swings(2)[:, 1].std()
    assert "free run, with its 95% band" in Path("score/report.html").read_text()
    late = summary("score", "fit/model.knr", files[1], "--known", 399)
    assert late["simulation_rmse"]["angle"] < 4 * scored["rmse"]["angle"]
    assert "smaller --known" in call("score", "fit/model.knr", files[1], "--known", 400).stderr


def test_a_row_of_separators_is_a_lost_sample_unless_the_times_say_otherwise():
    header, *lines = Path(save("a.csv", log(1))).read_text().splitlines()
    clean = summary("fit", "a.csv", *COLUMNS)
    for name in ("time", "other"):
        text = [header.replace("time", name), *lines[:99], ",,,", *lines[100:], ",,,"]
        lost = summary("fit", write("b.csv", "\n".join(text)), *COLUMNS)
        assert lost["transitions"] == 297
        assert lost["noise"] == pytest.approx(clean["noise"], rel=0.05)
    write("b.csv", "\n".join([header, ",,,", *lines[:99], ",,,", *lines[99:]]))
    assert summary("fit", "b.csv", *COLUMNS)["noise"] == clean["noise"]


@pytest.mark.parametrize("flags", [[], ["--time", "time"]])
def test_logs_of_two_rates_are_refused(flags):
    slow, fast, jittery = log(1), log(2), log(3)
    fast[:, 0] = 15 + fast[:, 0] / 5
    jittery[:, 0] = np.round(jittery[:, 0] + np.random.default_rng(0).uniform(0, 0.02, 300), 2)
    files = save("slow.csv", slow), save("fast.csv", fast)
    assert "slow.csv has the time step 0.05, but fast.csv has 0.01" in refusal(
        "fit", *files, *COLUMNS, *flags
    )
    joined = save("joined.csv", np.vstack([slow, fast[:120]]))
    assert "but 0.01 near the time" in refusal("fit", joined, *COLUMNS, *flags)
    call("fit", "slow.csv", save("jittery.csv", jittery), *COLUMNS, *flags, "--out", "fit")
    assert "fitted at 0.05" in refusal("score", "fit/model.knr", "fast.csv")


def swings(seed):
    """A pendulum that swings by some ten degrees, and less than three a step."""
    random, angle, speed, table = np.random.default_rng(seed), 0.0, 0.0, []
    for t, torque in enumerate(random.uniform(-1, 1, 400)):
        table.append([0.05 * t, angle, speed, torque])
        speed += 0.1 * torque - 0.4 * math.sin(angle) - 0.02 * speed + random.normal(0, 0.001)
        angle += 0.05 * speed
    return np.array(table)


@pytest.mark.parametrize("make", [log, swings])
def test_degrees_are_not_read_as_radians(make):
    table = make(1)
    radians = summary("fit", save("radians.csv", table), *COLUMNS, "--out", "radians")
    unwrapped = np.column_stack([table[:, 0], np.unwrap(table[:, 1]), table[:, 2:]])
    call("fit", save("unwrapped.csv", unwrapped), *COLUMNS)
    table[:, 1] = np.degrees(table[:, 1])
    assert "--degrees" in refusal("fit", save("degrees.csv", table), *COLUMNS)
    assert "--degrees" in refusal("score", "radians/model.knr", "degrees.csv")
    degrees = summary("fit", "degrees.csv", *COLUMNS[:4], "--degrees", "angle")
    assert degrees["noise"] == pytest.approx(radians["noise"], rel=0.01)


def test_a_column_is_named_as_it_was_typed():
    text = Path(save("a.csv", log(1, 40))).read_text()
    write("a.csv", text.replace("speed", '"5"" disc ""A"""').replace("torque", "007"))
    fitted = summary("fit", "a.csv", "--state", '5" disc "A"', "--set", "log.control=007")
    assert list(fitted["noise"]) == ['5" disc "A"']


def test_a_run_starts_from_a_model_fitted_to_its_trajectories():
    call("run", "cartpole-swingup", "--episodes", 8, "--no-oracle", "--out", "a")
    columns = ["--state", "x0,x1,x2,x3,x4", "--control", "u0", "--time", "step"]
    assert summary("fit", "a/trajectories.csv", *columns, "--out", "b")["transitions"] == 8 * 39
    assert summary("run", "cartpole-swingup", "--model", "b/model.knr", "--episodes", 1)[
        "successes"
    ] == [True]
    assert (
        max(summary("score", "a/model.knr", "a/trajectories.csv", *columns)["rmse"].values()) < 0.5
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("fit a.csv --control torque", "--state"),
        ("fit --state speed --control torque", "no log"),
        ("fit a.csv --state sped --control torque", 'did you mean "speed"'),
        ("fit units.csv --state h1 --control u", 'did you mean "h1 [mm]"'),
        ("fit a.csv --state speed --control speed", "named twice"),
        ("fit a.csv --state speed --control torque --angles angle", "--angles"),
        ("fit a.csv --state speed --control torque --control-shift 50", "no usable transition"),
        ("fit bad.csv --state speed --control torque", 'bad.csv, line 3, column "torque": "off"'),
        ("score a.csv a.csv", "not a file saved by knr"),
    ],
)
def test_bad_input_is_named(arguments, words):
    save("a.csv", log(1, 30))
    write("bad.csv", "speed,torque\n1,2\n3,off\n")
    write("units.csv", "t,h1 [mm],u\n1,2,3\n")
    assert words in refusal(*arguments.split())
    assert not Path("runs").exists()
