# Stops a build whose tools are too old. The installed package includes this too, since the headers
# need C++23. Clang is there for the linters and fuzzers.
if(CMAKE_VERSION VERSION_LESS 4.4)
  set(knr_too_old "CMake 4.4 or newer, and this is CMake ${CMAKE_VERSION}")
elseif(CMAKE_CXX_COMPILER_ID AND NOT (
       (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) OR
       (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)))
  set(knr_too_old "GCC 16 or newer, and ${CMAKE_CXX_COMPILER} is \
${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()
if(knr_too_old)
  message(FATAL_ERROR "knr needs ${knr_too_old}. knr's environment.yml has the right tools, and \
needs no root:\n  micromamba create -f environment.yml && micromamba activate knr\n\
A build folder remembers its compiler, so start with a new one.")
endif()
