# Under FetchContent or add_subdirectory, the plugin gets a build of its own: it
# runs inside the compiler, so the project's target, flags and sanitizers must
# not reach it.

include(ExternalProject)

set(MODFOLD_CMAKE_ARGS "" CACHE STRING "Further CMake arguments for the plugin's build")

modfold_find_clang("19|[2-9][0-9]" clang major problem)
if(problem)
  message(FATAL_ERROR "ModFold needs Clang 19 to 22, but ${problem}. "
    "Configure a new build folder with CC=clang-22 CXX=clang++-22.")
endif()

# This prints PREFIX/lib/clang/MAJOR.
execute_process(COMMAND "${clang}" -print-resource-dir
  OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(llvm "${resources}/../../.." ABSOLUTE)
get_filename_component(llvm_dir "${resources}/../../cmake/llvm" ABSOLUTE)
if(NOT EXISTS "${llvm_dir}/LLVMConfig.cmake")
  message(FATAL_ERROR "ModFold needs the development files of LLVM ${major} in ${llvm}. "
    "On Debian and Ubuntu, install llvm-${major}-dev and libclang-${major}-dev.")
endif()

set(plugin "${PROJECT_BINARY_DIR}/plugin/libModFold.so")
ExternalProject_Add(modfold-plugin
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${PROJECT_BINARY_DIR}/plugin"
  CMAKE_ARGS
    "-DLLVM_DIR=${llvm_dir}"
    "-DCMAKE_C_COMPILER=${llvm}/bin/clang"
    "-DCMAKE_CXX_COMPILER=${llvm}/bin/clang++"
    "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
    # Empty, so that CFLAGS, CXXFLAGS, LDFLAGS and the like are not read.
    -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS= -DCMAKE_TOOLCHAIN_FILE=
    -DCMAKE_EXE_LINKER_FLAGS= -DCMAKE_MODULE_LINKER_FLAGS=
    -DCMAKE_BUILD_TYPE=Release
    ${MODFOLD_CMAKE_ARGS}
  BUILD_BYPRODUCTS "${plugin}"
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")

get_directory_property(parent PARENT_DIRECTORY)
modfold_add_targets("${plugin}" "${PROJECT_SOURCE_DIR}/include" ${major} "${parent}" GLOBAL)
add_dependencies(ModFold::ModFold modfold-plugin)
