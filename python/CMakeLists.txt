find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE knr::knr knr_private_headers knr_warnings)

if(SKBUILD)
  # A wheel holds no links, so the library goes in under one name, beside the module.
  set_property(TARGET knr PROPERTY VERSION)
  set_property(TARGET knr PROPERTY SOVERSION)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(_core knr PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core knr LIBRARY DESTINATION knr)
else()
  # Makes this build folder one that `import knr` works from.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/knr)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/knr knr/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/knr/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
