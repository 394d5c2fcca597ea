# What every target in this tree is compiled and linked with.

find_program(KUKRI_CCACHE ccache)
if(KUKRI_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${KUKRI_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld KUKRI_HAS_LLD)
if(KUKRI_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()

if(KUKRI_PORTABLE)
  # conda-forge's Clang would add its own folder to each binary's search path. The unwinder stays the system's, since
  # a process must have only one, but the arithmetic helpers beside it may be too old.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE helpers OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(--no-default-config --sysroot=$ENV{CMAKE_PREFIX_PATH}/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot
                   -static-libstdc++ LINKER:--exclude-libs,ALL)
  link_libraries($<BUILD_INTERFACE:${helpers}>)
endif()

if(KUKRI_SANITIZERS)
  # The check of indirect calls looks for a tag before each function, and generated code has none.
  add_compile_options(-fsanitize=${KUKRI_SANITIZERS} -fno-sanitize=function -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KUKRI_SANITIZERS})
endif()

add_library(kukri_internal INTERFACE)
target_include_directories(kukri_internal INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include
                                                    ${PROJECT_SOURCE_DIR}/compiler/include)
target_include_directories(kukri_internal SYSTEM INTERFACE ${KUKRI_FMT_HEADERS} ${KUKRI_JSON_HEADERS}
                                                           ${KUKRI_DLPACK_HEADERS})
# Constants folded at compile time must round as the generated code does, so nothing may be contracted.
target_compile_options(kukri_internal INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                       -fno-semantic-interposition -ffunction-sections -fdata-sections
                       $<$<BOOL:${KUKRI_WARNINGS_AS_ERRORS}>:-Werror>
                       "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>"
                       # GCC 12 sees faults inside the standard library that are not there.
                       "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-array-bounds;-Wno-stringop-overread;-Wno-range-loop-construct>")

# Optimising, Clang would test for a final class by its vtable's address, and the Python extension has its own copies.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 17)
  target_compile_options(kukri_internal INTERFACE $<$<NOT:$<CONFIG:Debug>>:-fno-assume-unique-vtables>)
endif()

function(kukri_precompile_standard_headers target)
  target_precompile_headers(${target} PRIVATE <algorithm> <complex> <deque> <functional> <map> <memory> <mutex>
                            <optional> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h> ${ARGN})
endfunction()

# Every .cpp file under the given folders of the current one.
function(kukri_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
