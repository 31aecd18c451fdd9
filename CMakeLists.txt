include(cmake/toolchain.cmake)  # checks CMake
cmake_minimum_required(VERSION 4.4)
# C only because some builds of Ceres look for OpenMP with it.
project(knr VERSION 0.4.0 LANGUAGES C CXX
        DESCRIPTION "Learns to control an unknown system from a few trials")
include(cmake/toolchain.cmake)  # checks the compiler, which is now known

option(KNR_BUILD_TESTS "Build the tests, examples, benchmarks and Python module" OFF)
option(KNR_MUJOCO "Use MuJoCo, if it is installed" ON)
option(KNR_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Boost REQUIRED CONFIG)
find_package(Ceres 2.1 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

add_library(knr SHARED)
add_library(knr::knr ALIAS knr)

include(cmake/layers.cmake)
knr_layer(core src/core USES hwy::hwy TBB::tbb Ceres::ceres)
knr_layer(io src/io ABOVE core USES nlohmann_json::nlohmann_json ZLIB::ZLIB)
knr_layer(features src/features ABOVE io USES Boost::headers)
knr_layer(model src/model ABOVE features USES Ceres::ceres)
knr_layer(identification src/identification ABOVE model)
knr_layer(planners planners ABOVE core USES Eigen3::Eigen)
knr_layer(agent src/agent ABOVE identification planners)
knr_layer(adaptive src/adaptive ABOVE model)
knr_layer(certificates src/certificates ABOVE features USES Boost::headers)
knr_layer(imitation src/imitation ABOVE model certificates)
knr_layer(export src/export ABOVE imitation USES Boost::headers)
knr_layer(envs envs ABOVE planners adaptive imitation USES Ceres::ceres)
# The baselines see what a user sees, and nothing else.
knr_layer(baselines src/baselines)
target_include_directories(knr_baselines PRIVATE include)
knr_layer(experiment src/experiment ABOVE agent baselines envs
          USES nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
knr_layer(report src/report ABOVE experiment)
knr_layer(commands src/commands ABOVE report)
knr_layer(sweep src/sweep ABOVE commands)
knr_layer(cli src/cli ABOVE sweep export USES CLI11::CLI11)
target_include_directories(knr_core PRIVATE src/core)
# Unless their blocks stay in registers, the kernels are tens of times slower.
set_source_files_properties(src/core/kernels.cc PROPERTIES COMPILE_OPTIONS -O3)
# Not by its package file, which asks for OpenGL.
find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
find_library(MUJOCO_LIBRARY mujoco)
if(KNR_MUJOCO AND MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY)
  add_library(knr_mujoco INTERFACE IMPORTED)
  target_compile_definitions(knr_mujoco INTERFACE KNR_MUJOCO)
  if(CMAKE_CXX_FLAGS MATCHES "sanitize=[^ ]*address")
    # Leaves out a header that GCC cannot compile, and that is for a MuJoCo built with the sanitizer.
    target_compile_definitions(knr_mujoco INTERFACE MUJOCO_INCLUDE_MJSAN_H_)
  endif()
  target_include_directories(knr_mujoco INTERFACE ${MUJOCO_INCLUDE_DIR})
  target_link_libraries(knr_mujoco INTERFACE ${MUJOCO_LIBRARY})
  target_link_libraries(knr_envs PRIVATE knr_mujoco TBB::tbb)
endif()
set_source_files_properties(src/experiment/summary.cc PROPERTIES
                            COMPILE_DEFINITIONS KNR_VERSION="${PROJECT_VERSION}")

target_compile_features(knr PUBLIC cxx_std_23)
target_include_directories(knr PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                      $<INSTALL_INTERFACE:include>)
# Users' formulas run in the rollouts, tens of times slower if they are not optimised.
target_compile_options(knr INTERFACE $<$<CONFIG:>:-O3>)
target_link_libraries(knr PUBLIC Ceres::ceres)  # for the Jets of adaptor.h
set_target_properties(knr PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT APPLE)
  # Eigen's code depends on compiler flags, so the library neither exports its own nor takes any
  # from the program that loads it.
  target_link_options(knr PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
                      LINKER:-Bsymbolic-functions)
endif()

add_executable(knr_command src/main.cc)
target_link_libraries(knr_command PRIVATE knr::knr knr_warnings)
set_target_properties(knr_command PROPERTIES OUTPUT_NAME knr)

if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(SKBUILD OR KNR_BUILD_TESTS)
  add_subdirectory(python)
endif()

if(KNR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
