include(CMakeFindDependencyMacro)
find_dependency(Ceres)
include(${CMAKE_CURRENT_LIST_DIR}/knrTargets.cmake)
