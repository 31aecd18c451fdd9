include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(knr_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(knr knr_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/knr)
install(TARGETS knr EXPORT knrTargets)
install(TARGETS knr_command)
install(DIRECTORY include/knr TYPE INCLUDE)
install(EXPORT knrTargets NAMESPACE knr:: DESTINATION ${package_folder})
# Until 1.0, a new minor version may change the interface.
write_basic_package_version_file(knrConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/knrConfig.cmake cmake/toolchain.cmake ${PROJECT_BINARY_DIR}/knrConfigVersion.cmake
        DESTINATION ${package_folder})
