cmake_minimum_required(VERSION 3.20)
project(Consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(ModFold GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(ModFold)
else()
  find_package(ModFold 0.1 REQUIRED)
endif()

add_executable(square square.c)
target_link_libraries(square PRIVATE ModFold::ModFold)
target_compile_options(square PRIVATE -O2 -Rpass=modfold
  "$<${ModFold_ACTIVE}:SHELL:-Xclang -mllvm -Xclang -modfold-strict>")
