cmake_minimum_required(VERSION 3.20)
project(ModFold VERSION 0.1.0 LANGUAGES NONE
  DESCRIPTION "Clang plugin for fast, constant-time modular arithmetic")

include(cmake/ModFoldTargets.cmake)
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

enable_language(C CXX)

option(MODFOLD_TESTS "Build the unit tests (needs GoogleTest)" OFF)
option(MODFOLD_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, which shares the cost of its headers" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Debian keeps its versions side by side, and the unversioned one may be old.
string(REGEX MATCH "^[0-9]+" clang_major "${CMAKE_CXX_COMPILER_VERSION}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND clang_major GREATER_EQUAL 19)
  set(llvm_hint /usr/lib/llvm-${clang_major})
endif()
find_package(LLVM REQUIRED CONFIG
  HINTS ${llvm_hint} /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "ModFold needs LLVM 19 to 22, but ${LLVM_DIR} has "
    "${LLVM_PACKAGE_VERSION}. Set LLVM_DIR to another LLVM's lib/cmake/llvm.")
elseif(LLVM_VERSION_MAJOR GREATER 22)
  message(WARNING "ModFold is tested with LLVM 19 to 22, not ${LLVM_PACKAGE_VERSION}.")
endif()
find_path(CLANG_INCLUDE_DIR clang/Frontend/FrontendPluginRegistry.h NO_DEFAULT_PATH
  PATHS ${LLVM_INSTALL_PREFIX}/include ${LLVM_INCLUDE_DIRS})
if(NOT CLANG_INCLUDE_DIR)
  message(FATAL_ERROR "ModFold needs the headers of Clang ${LLVM_VERSION_MAJOR}. On Debian and "
    "Ubuntu, install libclang-${LLVM_VERSION_MAJOR}-dev. Elsewhere, set CLANG_INCLUDE_DIR.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS passes/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(FrontEnd/.*|Plugin\\.cpp|VersionCheck\\.cpp)$")
add_library(modfold-objects OBJECT ${sources})
target_compile_features(modfold-objects PUBLIC cxx_std_17)
target_include_directories(modfold-objects PUBLIC include)
target_include_directories(modfold-objects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
set(compile_options
  -fno-exceptions -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>
  $<$<BOOL:${MODFOLD_WERROR}>:-Werror>)
target_compile_options(modfold-objects PUBLIC ${compile_options})
foreach(source IN LISTS sources)
  get_filename_component(folder "${source}" DIRECTORY)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${folder}")
  string(MAKE_C_IDENTIFIER "${folder}" unit)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${unit})
endforeach()
set_target_properties(modfold-objects PROPERTIES
  UNITY_BUILD_MODE GROUP UNITY_BUILD_CODE_AFTER_INCLUDE "#undef DEBUG_TYPE"
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# Parsing these is most of the time that a file takes.
set(common_headers
  ADT/PostOrderIterator Analysis/AliasAnalysis Analysis/BlockFrequencyInfo Analysis/LoopInfo
  Analysis/ScalarEvolutionExpressions Analysis/TargetLibraryInfo Analysis/TargetTransformInfo
  Analysis/ValueTracking IR/Dominators IR/IRBuilder IR/InstIterator IR/IntrinsicInst IR/Module
  IR/PassManager IR/PatternMatch Transforms/Scalar/LoopPassManager
  Transforms/Utils/BasicBlockUtils Transforms/Utils/Cloning Transforms/Utils/Local
  Transforms/Utils/LoopUtils)
list(TRANSFORM common_headers REPLACE ".+" "<llvm/\\0.h>")
target_precompile_headers(modfold-objects PRIVATE ${common_headers})

file(GLOB front_end CONFIGURE_DEPENDS passes/FrontEnd/*.cpp)
# Clang and LLVM each have a Module.
set_source_files_properties(passes/Plugin.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(modfold-archive STATIC ${front_end} passes/Plugin.cpp)
target_include_directories(modfold-archive SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
target_link_libraries(modfold-archive PUBLIC modfold-objects)
set_target_properties(modfold-archive PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The host supplies LLVM's symbols. opt and lld lack Clang's, and another version lacks some of
# LLVM's. Only with weak references do they load the plugin, and bitcode cannot be weakened.
target_compile_options(modfold-objects PUBLIC -fno-lto)
add_custom_command(TARGET modfold-archive POST_BUILD VERBATIM
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --regex
    "--weaken-symbol=_Z(T.)?NK?(4llvm|5clang).*" $<TARGET_FILE:modfold-archive>)

add_library(ModFold MODULE passes/VersionCheck.cpp)
target_link_libraries(ModFold PRIVATE -Wl,--whole-archive modfold-archive -Wl,--no-whole-archive)
# The generator expression keeps multi-config generators from adding a folder.
set_target_properties(ModFold PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)

include(cmake/Driver.cmake)
include(cmake/Install.cmake)

if(MODFOLD_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS test/unit/*.cpp)
  add_executable(modfold-unit ${unit_sources})
  set_target_properties(modfold-unit PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(modfold-unit PRIVATE modfold-objects LLVM GTest::gtest_main)
endif()
