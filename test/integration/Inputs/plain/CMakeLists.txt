# A project that knows nothing of ModFold.
cmake_minimum_required(VERSION 3.20)
project(Plain C CXX ASM)

add_library(code STATIC square.c)
add_executable(square data.S)
target_link_libraries(square PRIVATE code)
set_target_properties(square PROPERTIES LINKER_LANGUAGE C)
target_compile_options(code PRIVATE -O2 -Werror -Rpass=modfold)
