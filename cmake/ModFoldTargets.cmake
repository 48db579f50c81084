# The targets that a project links, whether ModFold is installed or a subproject.

# Sets `result` to the flags that load `plugin` into Clang, in shell syntax.
function(modfold_compile_flags result plugin)
  # -fpass-plugin is for the steps that compile IR, as under -save-temps. The width
  # is x86's limit on _BitInt, in place of 128 bits on other targets.
  set(${result}
    "-fplugin=${plugin} -fpass-plugin=${plugin} -Xclang -fexperimental-max-bitint-width=8388608"
    PARENT_SCOPE)
endfunction()

# Sets `compiler` and `major` from the project's first Clang whose major version
# matches `pattern`, or else `problem` to a list of the compilers that it has.
function(modfold_find_clang pattern compiler major problem)
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(found "")
  foreach(language C CXX CUDA)
    if(NOT language IN_LIST enabled)
      continue()
    endif()
    set(id "${CMAKE_${language}_COMPILER_ID}")
    set(version "${CMAKE_${language}_COMPILER_VERSION}")
    if(id STREQUAL "Clang" AND version MATCHES "^(${pattern})\\.")
      set(${compiler} "${CMAKE_${language}_COMPILER}" PARENT_SCOPE)
      set(${major} "${CMAKE_MATCH_1}" PARENT_SCOPE)
      set(${problem} "" PARENT_SCOPE)
      return()
    endif()
    list(APPEND found "the ${language} compiler is ${id} ${version}")
  endforeach()
  list(JOIN found " and " found)
  if(NOT found)
    set(found "the project enables none of C, CXX and CUDA")
  endif()
  set(${problem} "${found}" PARENT_SCOPE)
endfunction()

# Warns of each of the C, C++ and CUDA compilers that is not Clang `major`.
function(modfold_warn_of_other_compilers major)
  foreach(language C CXX CUDA)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT compiler MATCHES "^Clang ${major}\\.")
      message(WARNING "ModFold needs Clang ${major}, but the ${language} compiler is ${compiler}. "
        "It will compile and link without the plugin, so ${language} sources are not made "
        "constant time.")
    endif()
  endforeach()
endfunction()

# Sets `result` to a generator expression that is true where Clang `major` does
# `step`, which is COMPILE or LINK, for C, C++ or CUDA.
function(modfold_condition result step major)
  math(EXPR next "${major} + 1")
  foreach(language C CXX CUDA)
    set(version "$<${language}_COMPILER_VERSION>")
    string(CONCAT is_${language} "$<AND:$<${step}_LANG_AND_ID:${language},Clang>,"
      "$<VERSION_GREATER_EQUAL:${version},${major}>,$<VERSION_LESS:${version},${next}>>")
  endforeach()
  set(${result} "$<OR:${is_C},${is_CXX},${is_CUDA}>" PARENT_SCOPE)
endfunction()

# Defines ModFold::ModFold, ModFold::Linker and ModFold_ACTIVE for a plugin that
# loads into Clang `major`. `headers` has modfold.h, and `directory` is the one that
# asked for ModFold. Further arguments are passed to add_library.
function(modfold_add_targets plugin headers major directory)
  modfold_condition(compiles COMPILE ${major})
  set(ModFold_ACTIVE "${compiles}" CACHE INTERNAL "True in compiles that load ModFold")
  modfold_compile_flags(flags "\"${plugin}\"")
  add_library(ModFold::ModFold INTERFACE IMPORTED ${ARGN})
  target_include_directories(ModFold::ModFold INTERFACE "${headers}")
  target_compile_options(ModFold::ModFold INTERFACE "$<${compiles}:SHELL:${flags}>")

  # Another compiler would not run the lld that belongs to this LLVM.
  modfold_condition(links LINK ${major})
  add_library(ModFold::Linker INTERFACE IMPORTED ${ARGN})
  target_link_libraries(ModFold::Linker INTERFACE ModFold::ModFold)
  target_link_options(ModFold::Linker INTERFACE
    "$<${links}:-fuse-ld=lld>" "$<${links}:LINKER:--load-pass-plugin=${plugin}>")

  # The directory may yet enable a language. EVAL expands `major` while it is set.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${directory}]]
    CALL modfold_warn_of_other_compilers ${major})")
endfunction()
