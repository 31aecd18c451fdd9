foreach(target Log Options SavedFile)
  add_executable(fuzz_${target} fuzzer.cc targets.cc)
  target_compile_definitions(fuzz_${target} PRIVATE KNR_FUZZ_TARGET=Try${target})
  target_include_directories(fuzz_${target} PRIVATE ..)
  target_link_libraries(fuzz_${target} PRIVATE knr::knr knr_private_headers knr_warnings
                        -fsanitize=fuzzer)
endforeach()
