cmake_minimum_required(VERSION 3.20)
project(Mixed C ASM)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(SOURCE)
  add_subdirectory("${SOURCE}" modfold)
else()
  find_package(ModFold REQUIRED ${REQUEST})
endif()
# The targets must also suit a language that comes after them.
enable_language(CXX)

add_executable(app ../consumer/square.c other.cpp data.S)
target_link_libraries(app PRIVATE ModFold::Linker)
target_compile_options(app PRIVATE -O2 -Werror $<$<COMPILE_LANGUAGE:C>:-Rpass=modfold>)

file(READ "${MANUAL}" manual)
if(NOT manual MATCHES "target_compile_options\\(app[^`]*-modfold-strict[^`)]*\\)")
  message(FATAL_ERROR "The manual does not show how to pass an option")
endif()
cmake_language(EVAL CODE "${CMAKE_MATCH_0}")
