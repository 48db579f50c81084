# Configure with -DCMAKE_CUDA_COMPILER=clang++-22 and your GPU's -DCMAKE_CUDA_ARCHITECTURES.
cmake_minimum_required(VERSION 3.20)
project(AddPoints LANGUAGES CUDA)

find_package(ModFold REQUIRED)
add_executable(add_points add_points.cu)
target_compile_features(add_points PRIVATE cuda_std_17)
target_link_libraries(add_points PRIVATE ModFold::ModFold)
