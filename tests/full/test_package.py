"""A project outside the checkout gets knr::knr in each of the three ways."""

import shutil
from pathlib import Path

import pytest
from command import BUILD, ROOT, call, write

WAYS = {
    "find_package": "find_package(knr 0.1 REQUIRED)",
    "add_subdirectory": f'add_subdirectory("{ROOT}" knr)',
    "FetchContent": f"""include(FetchContent)
        FetchContent_Declare(knr GIT_REPOSITORY "{ROOT.as_uri()}" GIT_TAG HEAD)
        FetchContent_MakeAvailable(knr)""",
}


@pytest.mark.parametrize("way", WAYS)
def test_a_program_built_for_its_own_cpu_runs(way):
    call("--install", BUILD, "--prefix", "installed", program="cmake")
    call("run", "pendulum", "--episodes", 1, program="installed/bin/knr")
    shutil.copy(ROOT / "tests/package/native_program.cc", "main.cc")
    project = f"""cmake_minimum_required(VERSION 3.25)
        project(user CXX)
        {WAYS[way]}
        add_executable(user main.cc)
        target_compile_options(user PRIVATE -O2 -march=native)
        target_link_libraries(user PRIVATE knr::knr)"""
    write("CMakeLists.txt", project)
    prefix = Path("installed").resolve()
    call("-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", program="cmake")
    call("--build", "build", "--target", "user", program="cmake")
    call(program="build/user")
