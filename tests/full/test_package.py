"""Projects outside the checkout get the library and the Python package in each way."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from command import BUILD, ROOT, call, write

WAYS = {
    "find_package": "find_package(knr 0.4 REQUIRED)",
    # In the place where FetchContent puts it, so that ccache compiles it once for both.
    "add_subdirectory": "add_subdirectory(build/_deps/knr-src _deps/knr-build)",
    "FetchContent": f"""include(FetchContent)
        FetchContent_Declare(knr GIT_REPOSITORY "{ROOT.as_uri()}" GIT_TAG HEAD)
        FetchContent_MakeAvailable(knr)""",
}


@pytest.mark.parametrize("way", WAYS)
def test_a_program_built_for_its_own_cpu_runs(way, monkeypatch):
    call("--install", BUILD, "--prefix", "installed", program="cmake")
    call("run", "pendulum", "--episodes", 1, program="installed/bin/knr")
    shutil.copy(ROOT / "tests/package/native_program.cc", "main.cc")
    project = f"""cmake_minimum_required(VERSION 4.4)
        project(user CXX)
        {WAYS[way]}
        add_executable(user main.cc)
        target_compile_options(user PRIVATE -O2 -march=native)
        target_link_libraries(user PRIVATE knr::knr)"""
    write("CMakeLists.txt", project)
    if way == "add_subdirectory":
        call("clone", ROOT, "build/_deps/knr-src", program="git")
    monkeypatch.setenv("CCACHE_BASEDIR", str(Path.cwd()))
    prefix = Path("installed").resolve()
    call("-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", program="cmake")
    call("--build", "build", "--target", "user", "-j", os.cpu_count(), program="cmake")
    call(program="build/user")


def test_another_minor_version_is_not_compatible():
    call("--install", BUILD, "--prefix", "installed", program="cmake")
    project = (
        "cmake_minimum_required(VERSION 4.4)\nproject(user CXX)\nfind_package(knr 0.3 REQUIRED)"
    )
    write("CMakeLists.txt", project)
    prefix = f"-DCMAKE_PREFIX_PATH={Path('installed').resolve()}"
    assert "compatible" in call("-B", "build", prefix, program="cmake", status=1).stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package_and_its_command_run(source, monkeypatch):
    def in_conda(*words):
        call("run", "-p", os.environ["KNR_CONDA"], *words, program="micromamba")

    flags = ["--no-build-isolation", "--no-deps", "-Cbuild-dir=build/wheel"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        in_conda("pip", "wheel", *flags, ROOT)
        (package,) = Path().glob("*.whl")
    else:
        monkeypatch.setenv("CCACHE_BASEDIR", tempfile.gettempdir())  # where pip clones it
    in_conda("pip", "install", *flags, "--target", "site", package)
    program = "import knr; assert '/site/' in knr.__file__; knr.learn(knr.make('pendulum'), 1)"
    in_conda("env", "PYTHONPATH=site", "python", "-c", program)
    in_conda("env", "PYTHONPATH=site", "site/bin/knr", "run", "pendulum", "--episodes", 1)
