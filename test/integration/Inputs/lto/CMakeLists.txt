cmake_minimum_required(VERSION 3.21)
project(Chain C)

find_package(ModFold REQUIRED)

add_executable(chain main.c field.c)
set_target_properties(chain PROPERTIES C_STANDARD 23 INTERPROCEDURAL_OPTIMIZATION ON)
target_link_libraries(chain PRIVATE ModFold::Linker)
target_compile_options(chain PRIVATE -O2 -g)
target_link_options(chain PRIVATE LINKER:-mllvm,-pass-remarks=modfold)
