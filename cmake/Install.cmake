# Installation and packages. No installed file names the prefix, so it can move.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ModFold")
set(generated "${PROJECT_BINARY_DIR}/package")

configure_package_config_file(cmake/ModFoldConfig.cmake.in "${generated}/ModFoldConfig.cmake"
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# The plugin runs in the compiler, so it serves targets of any pointer size.
write_basic_package_version_file("${generated}/ModFoldConfigVersion.cmake"
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
modfold_compile_flags(pkg_config_flags "\${plugin}")
file(RELATIVE_PATH header_from_pkg_config "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
  "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/modfold.pc.in "${generated}/modfold.pc" @ONLY)

install(TARGETS ModFold LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(FILES cmake/ModFoldTargets.cmake "${generated}/ModFoldConfig.cmake"
  "${generated}/ModFoldConfigVersion.cmake" DESTINATION "${package_dir}")
install(FILES "${generated}/modfold.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES include/modfold.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

set(manual_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/modfold")
install(FILES CHANGELOG.md LICENSE README.md DESTINATION "${manual_dir}")
install(DIRECTORY docs examples DESTINATION "${manual_dir}")

set(tools_dir "${CMAKE_INSTALL_LIBDIR}/modfold")
install(TARGETS modfold-driver RUNTIME DESTINATION "${tools_dir}")
install(DIRECTORY "${tools}/" DESTINATION "${tools_dir}" USE_SOURCE_PERMISSIONS
  PATTERN modfold-cc EXCLUDE)
file(RELATIVE_PATH tools_from_bin "${CMAKE_INSTALL_FULL_BINDIR}"
  "${CMAKE_INSTALL_FULL_LIBDIR}/modfold")
modfold_link_commands("${generated}/bin" "${tools_from_bin}")
install(DIRECTORY "${generated}/bin/" DESTINATION "${CMAKE_INSTALL_BINDIR}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME modfold)
set(CPACK_PACKAGE_CONTACT "The ModFold developers")
set(CPACK_PACKAGE_DESCRIPTION
  "Turns % on wide _BitInt types into exact, constant-time code with no division.")
set(CPACK_PACKAGE_FILE_NAME
  "modfold-${PROJECT_VERSION}-llvm${LLVM_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, lld-${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, python3, valgrind")
include(CPack)
