# The commands. They and their files lie in a folder beside the plugin, both in the build tree
# and in a prefix, and are reached through links.

set(tools "${PROJECT_BINARY_DIR}/modfold")

# Links each command in `folder` to its file in `to`, which is relative to that folder.
function(modfold_link_commands folder to)
  file(MAKE_DIRECTORY "${folder}")
  foreach(name cc c++ llvm-ar llvm-ranlib clang-scan-deps)
    file(CREATE_LINK "${to}/modfold-cc" "${folder}/modfold-${name}" SYMBOLIC)
  endforeach()
  file(CREATE_LINK "${to}/modfold-check" "${folder}/modfold-check" SYMBOLIC)
endfunction()

# ccache knows a compiler by its own file, which must therefore change with the plugin.
set(fingerprint "${PROJECT_BINARY_DIR}/Fingerprint.cpp")
add_custom_command(OUTPUT "${fingerprint}" DEPENDS ModFold VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DPLUGIN=$<TARGET_FILE:ModFold>" "-DOUTPUT=${fingerprint}"
    -P "${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake")

add_executable(modfold-driver driver/Driver.cpp "${fingerprint}")
target_compile_features(modfold-driver PRIVATE cxx_std_17)
target_include_directories(modfold-driver SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(modfold-driver PRIVATE ${compile_options})
target_compile_definitions(modfold-driver PRIVATE
  MODFOLD_VERSION="${PROJECT_VERSION}" MODFOLD_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
# By their files, since the targets ask for compression libraries that the driver never calls.
target_link_libraries(modfold-driver PRIVATE $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
target_link_options(modfold-driver PRIVATE LINKER:--gc-sections)
set_target_properties(modfold-driver PROPERTIES
  OUTPUT_NAME modfold-cc RUNTIME_OUTPUT_DIRECTORY $<1:${tools}>)

modfold_compile_flags(driver_flags "<CFGDIR>/../libModFold.so")
# A prefix's own include folder may be the system's, whose place in the search must not change.
file(CONFIGURE OUTPUT "${tools}/modfold.cfg" CONTENT "@driver_flags@\n-isystem <CFGDIR>/include\n")
configure_file(include/modfold.h "${tools}/include/modfold.h" COPYONLY)
configure_file(scripts/check-constant-time "${tools}/modfold-check" COPYONLY)
configure_file(scripts/constant-time-harness.c "${tools}" COPYONLY)
modfold_link_commands("${PROJECT_BINARY_DIR}" modfold)
