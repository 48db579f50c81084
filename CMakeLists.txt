cmake_minimum_required(VERSION 3.20)
project(ModFold VERSION 0.1.0 LANGUAGES C CXX)

option(MODFOLD_TESTS "Build the unit tests (needs GoogleTest)" OFF)
option(MODFOLD_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(LLVM REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS passes/*/*.cpp)
add_library(modfold-objects OBJECT ${sources})
target_compile_features(modfold-objects PUBLIC cxx_std_17)
target_include_directories(modfold-objects PUBLIC include)
target_include_directories(modfold-objects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(modfold-objects PUBLIC
  -fno-exceptions -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>
  $<$<BOOL:${MODFOLD_WERROR}>:-Werror>)
set_target_properties(modfold-objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# The host (clang, opt or lld) supplies LLVM's symbols.
add_library(ModFold MODULE passes/Plugin.cpp)
target_link_libraries(ModFold PRIVATE modfold-objects)

if(MODFOLD_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS test/unit/*.cpp)
  add_executable(modfold-unit ${unit_sources})
  target_link_libraries(modfold-unit PRIVATE modfold-objects LLVM GTest::gtest_main)
endif()
