include(${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)
include(CMakeFindDependencyMacro)
enable_language(C)  # some builds of Ceres look for OpenMP with it
find_dependency(Ceres)
include(${CMAKE_CURRENT_LIST_DIR}/knrTargets.cmake)
