# The targets that a project links, whether ModFold is installed or a subproject.

# Sets `result` to the flags that load `plugin` into Clang, in shell syntax.
function(modfold_compile_flags result plugin)
  # -fplugin makes the -modfold options known in time. The width is x86's limit
  # on _BitInt, in place of 128 bits on other targets.
  set(${result}
    "-fplugin=${plugin} -fpass-plugin=${plugin} -Xclang -fexperimental-max-bitint-width=8388608"
    PARENT_SCOPE)
endfunction()

# Sets `compiler` and `major` from the project's first Clang whose major version
# matches `pattern`, or else `problem` to a list of the compilers that it has.
function(modfold_find_clang pattern compiler major problem)
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(found "")
  foreach(language C CXX)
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
    set(found "the project enables neither C nor CXX")
  endif()
  set(${problem} "${found}" PARENT_SCOPE)
endfunction()

# Defines ModFold::ModFold and ModFold::Linker. Further arguments are passed to
# add_library.
function(modfold_add_targets plugin)
  modfold_compile_flags(flags "\"${plugin}\"")
  add_library(ModFold::ModFold INTERFACE IMPORTED ${ARGN})
  target_compile_options(ModFold::ModFold INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${flags}>")

  add_library(ModFold::Linker INTERFACE IMPORTED ${ARGN})
  target_link_libraries(ModFold::Linker INTERFACE ModFold::ModFold)
  target_link_options(ModFold::Linker INTERFACE
    -fuse-ld=lld "LINKER:--load-pass-plugin=${plugin}")
endfunction()
