add_library(knr_warnings INTERFACE)
target_compile_options(knr_warnings INTERFACE -Wall -Wextra $<$<BOOL:${KNR_WERROR}>:-Werror>)

# The headers that lie beside the sources, for the tests, the benchmarks and the Python module.
add_library(knr_private_headers INTERFACE)
target_include_directories(knr_private_headers INTERFACE ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR})

# knr_layer(NAME FOLDER [ABOVE layer...] [USES library...])
#
# Compiles the sources in FOLDER into the library. A layer's include path holds links to its own
# headers, public ("knr/NAME/") and private ("NAME/"), and to those of the layers below it. So
# including any other fails to compile.
function(knr_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 LAYER "" "" "ABOVE;USES")
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers}/knr)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/knr/${name} ${headers}/knr/${name} SYMBOLIC)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${headers}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  add_library(knr_${name} OBJECT ${sources})
  list(TRANSFORM LAYER_ABOVE PREPEND knr_)
  target_include_directories(knr_${name} PUBLIC ${headers})
  target_link_libraries(knr_${name} PUBLIC ${LAYER_ABOVE} PRIVATE ${LAYER_USES} knr_warnings)
  # A project that adds knr with no build type still gets a fast library.
  target_compile_options(knr_${name} PRIVATE -fno-semantic-interposition -fno-math-errno
                         $<$<CONFIG:>:-O3 -DNDEBUG>)
  set_target_properties(knr_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(knr PRIVATE $<BUILD_INTERFACE:knr_${name}>)
endfunction()
