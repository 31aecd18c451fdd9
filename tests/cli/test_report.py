import json
import os
import shutil
import xml.etree.ElementTree
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from command import call, need, rows, summary, write
from scipy import stats

NASTY = "=<script>document.title='gotcha'</script> \"$(x)\", &"


def invent_runs(folder, returns, agent="thompson", task="toy"):
    """Result folders with the given returns, one row a seed, against an oracle that returns 0."""
    header = "episode,steps,return,oracle_return,regret,cumulative_regret,"
    header += "information_gain,effective_dimension,beta,seconds"
    for seed, row in enumerate(returns):
        run = Path(folder, str(seed))
        run.mkdir(parents=True)
        names = f"[task]\nname = {json.dumps(task)}\n[agent]\nname = {json.dumps(agent)}"
        write(run / "config.toml", f'command = "run"\nseed = {seed}\n{names}')
        lines = [f"{i + 1},1,{r},0,{-r},{-row[: i + 1].sum()},1,1,1,1" for i, r in enumerate(row)]
        write(run / "episodes.csv", "\n".join([header, *lines]))
        write(run / "summary.json", "{}")


@pytest.mark.parametrize("seeds", [7, 30])
def test_the_statistics_agree_with_scipy(seeds):
    generator = np.random.default_rng(1)
    returns = -generator.lognormal(size=(seeds, 50)) / np.sqrt(np.arange(1, 51))
    invent_runs("in", returns)
    (group,) = summary("report", "in", "in/0", "--out", "out")["groups"]
    assert group["runs"] == seeds

    finals, regrets = returns[:, -5:].mean(axis=1), -returns.cumsum(axis=1)
    statistics = {"mean": np.mean, "iqm": lambda x, axis: stats.trim_mean(x, 0.25, axis)}
    for quantity, values in (("return", finals), ("regret", regrets[:, -1])):
        for name, statistic in statistics.items():
            key = f"{quantity}_{name}"
            assert group[key] == pytest.approx(statistic(values, axis=0), rel=1e-12)
            # Both are Monte Carlo estimates, so ours must lie between SciPy's 93.8% and 96.2%.
            inner, outer = (
                stats.bootstrap(
                    (values,),
                    statistic,
                    method="percentile",
                    confidence_level=c,
                    n_resamples=50_000,
                    random_state=1,
                ).confidence_interval
                for c in (0.938, 0.962)
            )
            assert outer.low - 1e-12 <= group[key + "_lower"] <= inner.low + 1e-12
            assert inner.high - 1e-12 <= group[key + "_upper"] <= outer.high + 1e-12
    fit = stats.linregress(np.log(np.arange(5, 51)), np.log(regrets.mean(axis=0)[4:]))
    assert group["regret_slope"] == pytest.approx(fit.slope, rel=1e-9)
    assert group["return_median"] == pytest.approx(np.median(finals))
    assert group["worst_seed"] == finals.argmin()
    assert len(rows("out/episodes.csv")) == returns.size


def test_names_stay_text_in_figures_and_tables():
    invent_runs("a", -np.ones((2, 3)), agent=NASTY, task=NASTY)
    invent_runs("b", -np.ones((1, 3)), task=NASTY)
    call("report", "a", "b", "--out", "out")
    assert {row["agent"] for row in rows("out/episodes.csv")} == {"'" + NASTY, "thompson"}
    assert rows("out/groups.csv")[0]["task"] == "'" + NASTY
    figures = list(Path("out/figures").glob("*.svg"))
    assert len(figures) == 6
    for figure in figures:
        assert NASTY in list(xml.etree.ElementTree.parse(figure).getroot().itertext())
    call("report", "--config", "out/config.toml", "--out", "again")
    assert Path("again/episodes.csv").read_text() == Path("out/episodes.csv").read_text()


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    need("chromium", chromium and driver and find_spec("selenium"))
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(driver), options=options) as opened:
        yield opened


def visit(browser, folder):
    """Opens a report, which must log nothing and ask for nothing else."""
    address = Path(folder, "report.html").resolve().as_uri()
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(address)
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    assert [r["request"]["url"] for r in requests if r["documentURL"] == address] == [address]
    return browser.find_element("tag name", "body").text


def test_reports_work_offline_in_a_browser(browser):
    call("run", "maze", "--episodes", 3, "--out", "maze")
    text = visit(browser, "maze")
    for words in ("Cumulative regret", "Information gain", "Places visited", "it is valid"):
        assert words in text
    first, _ = browser.find_elements("class name", "player")
    slider, moving = (
        first.find_element("tag name", "input"),
        first.find_element("class name", "moving"),
    )
    slider.send_keys("\ue011")  # Home
    start = moving.get_attribute("d")
    slider.send_keys("\ue010")  # End
    assert moving.get_attribute("d") != start
    assert "step 30" in first.text and "Play" in first.text

    call("plan", "unicycle", "--planner", "mppi,ddp", "--set", "task.steps=9", "--out", "plan")
    assert "Return against planning time" in visit(browser, "plan")
    for player in browser.find_elements("class name", "player"):
        assert len(set(player.get_attribute("data-frames").split(";"))) > 5  # the unicycle moves

    invent_runs("nasty", -np.ones((2, 3)), agent=NASTY, task=NASTY)
    call("report", "maze", "plan", "nasty", "--out", "all")
    assert NASTY in visit(browser, "all") and browser.title == "knr report"
