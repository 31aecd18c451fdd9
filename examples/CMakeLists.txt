# Each example checks its own result, and the tests run them all.
file(GLOB examples CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE knr::knr knr_warnings)
  if(NOT name MATCHES "custom_main|new_rule")  # tests/cli runs those
    add_test(NAME example.${name} COMMAND ${name})
  endif()
endforeach()
