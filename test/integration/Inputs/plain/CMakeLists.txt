# A project that knows nothing of ModFold.
cmake_minimum_required(VERSION 3.20)
project(Plain C CXX ASM)

add_executable(square square.c data.S)
target_compile_options(square PRIVATE -O2 -Werror -Rpass=modfold)
