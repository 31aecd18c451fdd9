"""Tools that are too old get a message that names what is needed."""

import shutil
from pathlib import Path

import pytest
from command import ROOT, call


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        ("set(CMAKE_VERSION 3.25.1)", "CMake 4.4"),
        ("set(CMAKE_CXX_COMPILER_ID GNU)\nset(CMAKE_CXX_COMPILER_VERSION 15.2)", "GCC 16"),
    ],
)
def test_an_old_tool_is_pointed_to_the_environment(tools, words):
    shutil.copy(ROOT / "cmake/toolchain.cmake", ".")
    Path("check.cmake").write_text(f"{tools}\ninclude(toolchain.cmake)")
    error = " ".join(call("-P", "check.cmake", program="cmake", status=1).stderr.split())
    assert words in error and "environment.yml" in error
