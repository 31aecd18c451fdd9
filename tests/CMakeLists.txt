find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
file(GLOB mujoco_sources CONFIGURE_DEPENDS envs/mujoco_*_test.cc)  # they call MuJoCo itself
list(REMOVE_ITEM sources ${mujoco_sources})
add_executable(knr_tests ${sources} fuzz/targets.cc)
target_include_directories(knr_tests PRIVATE .)
target_link_libraries(knr_tests PRIVATE knr::knr knr_private_headers knr_warnings
                      GTest::gtest_main rapidcheck TBB::tbb)
target_compile_options(knr_tests PRIVATE -O1)  # compiles in half the time
if(TARGET knr_mujoco)
  add_library(knr_mujoco_tests OBJECT ${mujoco_sources})
  target_include_directories(knr_mujoco_tests PRIVATE .)
  target_link_libraries(knr_mujoco_tests PRIVATE knr::knr knr_mujoco knr_warnings GTest::gtest)
  target_compile_options(knr_mujoco_tests PRIVATE -O1)
  target_link_libraries(knr_tests PRIVATE knr_mujoco_tests)
endif()
gtest_discover_tests(knr_tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DISCOVERY_TIMEOUT 60
                     NO_PRETTY_VALUES PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

# Replaces malloc, so it is a program of its own, and cannot run under a sanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_executable(allocation_check allocation_check.cc)
  target_link_libraries(allocation_check PRIVATE knr::knr knr_warnings)
  add_test(NAME steps.allocate_nothing COMMAND allocation_check)
endif()

# A user's program may have other vector instructions, and so another Eigen, than the library.
add_executable(native_program package/native_program.cc)
target_link_libraries(native_program PRIVATE knr::knr)
target_compile_options(native_program PRIVATE -march=native)
add_test(NAME package.native_program COMMAND native_program)

# Preloaded by tests/cli, to stand in for a network file system.
add_library(network_disk MODULE network_disk.cc)
target_compile_options(network_disk PRIVATE -fno-sanitize=all)
target_link_options(network_disk PRIVATE -fno-sanitize=all)

# .ci/fuzz builds these with Clang. Elsewhere they are only there to be linted.
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
