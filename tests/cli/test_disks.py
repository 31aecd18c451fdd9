import os
from pathlib import Path

from command import BUILD, call

RUN = ["run", "maze", "--episodes", 1, "--quiet", "--out", "a"]


def disk(kind):
    preload = {"LD_PRELOAD": str(BUILD / "tests/libnetwork_disk.so")}
    return os.environ | preload | {"DISK": kind, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_a_write_that_fails_only_on_closing_is_an_error():
    error = call(*RUN, env=disk("full"), status=1).stderr
    assert "cannot write a/config.toml" in error and "quota" in error
    assert [file.name for file in Path("a").iterdir()] == [".lock"]


def test_the_folder_is_synced_after_a_result_is_renamed_into_it():
    lines = call(*RUN, env=disk("traced")).stderr.splitlines()
    for name in ("config.toml", "model.knr", "summary.json"):
        assert lines[lines.index(f"rename a/{name}") + 1] == "sync folder"


def test_a_file_system_without_locks_is_named():
    assert "mount option flock" in call(*RUN, env=disk("no-locks"), status=1).stderr
