"""Sweeps on a real one-node cluster, which listens on loopback only."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from command import BUILD, call, need, refusal, summary, trajectories, write

SWEEP = """
[fixed]
task = "maze"
episodes = 3

[grid]
seed = "1..7"

[slurm]
partition = "test"
time = 00:05:00
cores = 1
"""


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(monkeypatch):
    programs = ("munged", "slurmctld", "slurmd", "sbatch")
    need("slurm", os.geteuid() == 0 and all(shutil.which(name) for name in programs))
    folder, host = Path(tempfile.mkdtemp()), socket.gethostname().split(".")[0]
    folder.chmod(0o755)
    (folder / "key").write_bytes(os.urandom(1024))
    (folder / "key").chmod(0o600)
    settings = f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        SlurmUser=root
        AuthInfo=socket={folder}/munge.sock
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SlurmdParameters=config_overrides
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        MaxArraySize=3
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2
        PartitionName=test Nodes=ALL Default=YES State=UP
    """
    monkeypatch.setenv("SLURM_CONF", str(write(folder / "slurm.conf", settings)))
    munged = ["munged", "-f", "--foreground", f"--socket={folder}/munge.sock"]
    munged += [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "log", "seed")]
    daemons = []
    try:
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemons.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            wait_until((folder / "munge.sock").exists, 20)
        wait_until(lambda: output("sinfo", "-h", "-o", "%t") == "idle", 60)
        yield
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait(30)
        shutil.rmtree(folder)


def test_more_runs_than_an_array_may_have_jobs(cluster, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "another")
    call("sweep", write("s.toml", SWEEP), "--out", "local")
    folder = Path('it\'s "a" <b> $(touch gotcha) 100%j')
    submitted = summary("sweep", "s.toml", "--slurm", "--out", folder)
    assert (submitted["runs"], submitted["jobs"]) == (7, 3)
    job = output("scontrol", "show", "job", submitted["report_job"])
    assert "Partition=test" in job and "TimeLimit=00:05:00" in job
    wait_until(lambda: output("squeue", "-h") == "", 120)

    result = json.loads((folder / "summary.json").read_text())
    assert (result["finished"], result["failed"]) == (7, 0)
    assert trajectories(folder) == trajectories("local")
    assert not list(Path().rglob("gotcha"))

    assert "partition" in refusal("sweep", "s.toml", "--slurm", "--set", "slurm.partition=a\nb")
    error = call("sweep", "s.toml", "--slurm", "--set", "slurm.partition=absent", status=1).stderr
    assert "sbatch" in error


def install(fakes, monkeypatch):
    for name, script in fakes.items():
        Path(write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")


def test_an_account_a_qos_and_a_limit_on_queued_jobs(monkeypatch):
    # As Slurm answers when an array would take a user past MaxSubmitJobs, which is 100 here.
    sbatch = """for script; do :; done; echo "$@" >>calls
        last=$(sed -n 's/.*--array=0-//p' "$script")
        [ "${last:-0}" -ge 100 ] && echo sbatch: error: QOSMaxSubmitJobPerUserLimit >&2 && exit 1
        echo 42; echo sbatch: warning: 3 days of quota are left >&2"""
    install({"scontrol": "echo MaxArraySize = 1001", "sbatch": sbatch}, monkeypatch)
    file = write("s.toml", SWEEP.replace("1..7", "1..400") + 'qos = "long"')
    submitted = summary("sweep", file, "--slurm", "--set", "slurm.account=0123", "--out", "out")
    assert (submitted["jobs"], submitted["array_job"]) == (99, "42")
    assert "/99" in Path("out/slurm/array.sh").read_text()
    assert Path("calls").read_text().count("--account=0123 --qos=long") == 4


def test_the_python_command_at_a_site_with_wrappers_and_limits(monkeypatch):
    fakes = {
        "scontrol": "echo MaxArraySize = 1001; echo SchedulerParameters = max_array_tasks=4",
        "sbatch": 'case "$*" in *afterany:42*) exit 1;; esac; echo Welcome; echo "42;site"',
    }
    install(fakes, monkeypatch)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    words = ["-m", "knr", "sweep", write("s.toml", SWEEP), "--slurm", "--out", "out"]
    assert "as job 42" in call(*words, program=sys.executable, status=1).stderr
    assert "--array=0-3" in Path("out/slurm/array.sh").read_text()
    call("out/slurm/array.sh", program="sh", env=os.environ | {"SLURM_ARRAY_TASK_ID": "0"})
    assert len(trajectories("out")) == 2
