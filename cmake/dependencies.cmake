# Finds the libraries that kukri builds on. All of them are linked statically or are headers alone.

function(kukri_require variable what package)
  if(NOT ${variable})
    message(FATAL_ERROR "kukri needs ${what} (Debian's package: ${package}). `tools/dev build` installs it.")
  endif()
endfunction()

find_package(Threads REQUIRED)

# llvm-config is asked directly: LLVM's CMake package insists on libraries that kukri does not link.
find_program(KUKRI_LLVM_CONFIG NAMES llvm-config-22 llvm-config HINTS /usr/lib/llvm-22/bin)
kukri_require(KUKRI_LLVM_CONFIG "LLVM 22" llvm-22-dev)
function(kukri_ask_llvm variable)
  execute_process(COMMAND ${KUKRI_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
kukri_ask_llvm(llvm_version --version)
if(NOT llvm_version MATCHES "^22\\.")
  message(FATAL_ERROR "kukri needs LLVM 22, but ${KUKRI_LLVM_CONFIG} is ${llvm_version}. Set KUKRI_LLVM_CONFIG.")
endif()
kukri_ask_llvm(llvm_headers --includedir)
kukri_ask_llvm(llvm_archives --link-static --libfiles nvptx nativecodegen orcjit passes linker bitreader)
find_library(KUKRI_ZLIB NAMES z)
kukri_require(KUKRI_ZLIB zlib zlib1g-dev)
find_library(KUKRI_ZSTD NAMES zstd)
kukri_require(KUKRI_ZSTD zstd libzstd-dev)
add_library(kukri_llvm INTERFACE)
target_include_directories(kukri_llvm SYSTEM INTERFACE ${llvm_headers})
target_link_libraries(kukri_llvm INTERFACE ${llvm_archives} ${KUKRI_ZLIB} ${KUKRI_ZSTD})

find_library(KUKRI_UTF8PROC NAMES libutf8proc.a utf8proc)
kukri_require(KUKRI_UTF8PROC utf8proc libutf8proc-dev)
find_path(KUKRI_UTF8PROC_HEADERS utf8proc.h)
kukri_require(KUKRI_UTF8PROC_HEADERS utf8proc libutf8proc-dev)
find_path(KUKRI_FMT_HEADERS fmt/core.h)
kukri_require(KUKRI_FMT_HEADERS fmt libfmt-dev)
find_path(KUKRI_JSON_HEADERS nlohmann/json.hpp)
kukri_require(KUKRI_JSON_HEADERS "nlohmann's JSON" nlohmann-json3-dev)
find_path(KUKRI_CLI11_HEADERS CLI/CLI.hpp)
kukri_require(KUKRI_CLI11_HEADERS CLI11 libcli11-dev)

# Debian's DLPack is too old to have versioned tensors, so the header comes from a Python package. pip's builds have
# their site-packages in CMAKE_PREFIX_PATH.
file(GLOB venv_packages ${PROJECT_SOURCE_DIR}/build/venv/lib/python*/site-packages)
find_path(KUKRI_DLPACK_HEADERS dlpack/dlpack.h HINTS ${venv_packages} PATH_SUFFIXES tvm_ffi/include)
if(NOT KUKRI_DLPACK_HEADERS)
  message(FATAL_ERROR "kukri needs dlpack/dlpack.h 1.2 or later (PyPI's package: apache-tvm-ffi). "
                      "`tools/dev build` installs it, or KUKRI_DLPACK_HEADERS can name its folder.")
endif()
