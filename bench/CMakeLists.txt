# Built only on request: cmake --build --preset test --target benchmarks
find_package(benchmark REQUIRED)

add_executable(knr_bench EXCLUDE_FROM_ALL knr_bench.cc)
target_link_libraries(knr_bench PRIVATE knr::knr knr_private_headers knr_warnings
                      benchmark::benchmark)
if(TARGET knr_mujoco)
  target_sources(knr_bench PRIVATE mujoco_bench.cc)
  target_link_libraries(knr_bench PRIVATE knr_mujoco)
endif()

add_executable(libraries_bench EXCLUDE_FROM_ALL libraries_bench.cc)
target_link_libraries(libraries_bench PRIVATE knr::knr knr_private_headers knr_warnings
                      Eigen3::Eigen nlohmann_json::nlohmann_json)

# The baselines and the machine's peak are built for this very CPU, and for AVX2 alone.
foreach(arch native haswell)
  add_executable(eigen_mppi_${arch} EXCLUDE_FROM_ALL peers/eigen_mppi.cc)
  target_link_libraries(eigen_mppi_${arch} PRIVATE Eigen3::Eigen TBB::tbb)
  add_executable(peak_${arch} EXCLUDE_FROM_ALL peak.cc)
  target_link_libraries(peak_${arch} PRIVATE TBB::tbb)
  foreach(target eigen_mppi_${arch} peak_${arch})
    target_compile_options(${target} PRIVATE -march=${arch} -ffp-contract=fast)
    list(APPEND baselines ${target})
  endforeach()
endforeach()

add_custom_target(benchmarks DEPENDS knr_bench libraries_bench knr_command ${baselines})
