# Shortens the one test that builds the plugin again: no optimisation, and LLVM's
# headers are parsed once.
set(CMAKE_CXX_FLAGS_RELEASE -O0 CACHE STRING "" FORCE)
cmake_language(DEFER CALL target_precompile_headers modfold-objects PRIVATE
  <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>)
