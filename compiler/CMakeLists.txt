# The prelude is kernel-language source, built into the library as text.
file(GLOB prelude CONFIGURE_DEPENDS builtins/prelude/*.py)
add_custom_command(OUTPUT prelude_sources.cpp
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=prelude_sources.cpp "-DFILES=${prelude}"
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed_prelude.cmake
                   DEPENDS ${prelude} ${PROJECT_SOURCE_DIR}/cmake/embed_prelude.cmake VERBATIM)

kukri_sources(sources source syntax types values eval ir analysis builtins check passes toolkit jit aot ufunc rows api)
add_library(kukri_compiler_objects OBJECT ${sources} prelude_sources.cpp)
target_link_libraries(kukri_compiler_objects PRIVATE kukri_internal kukri_llvm)
target_include_directories(kukri_compiler_objects SYSTEM PRIVATE ${KUKRI_UTF8PROC_HEADERS})
kukri_precompile_standard_headers(kukri_compiler_objects)
if(KUKRI_SANITIZERS MATCHES fuzzer)
  target_compile_options(kukri_compiler_objects PRIVATE -O1) # The fuzzers spend their time here.
endif()

kukri_sources(sources codegen)
add_library(kukri_codegen_objects OBJECT ${sources})
target_link_libraries(kukri_codegen_objects PRIVATE kukri_internal kukri_llvm)
kukri_precompile_standard_headers(kukri_codegen_objects <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)

add_library(kukri SHARED $<TARGET_OBJECTS:kukri_runtime_objects> $<TARGET_OBJECTS:kukri_compiler_objects>
                         $<TARGET_OBJECTS:kukri_codegen_objects>)
add_library(kukri::jit ALIAS kukri)
target_include_directories(kukri INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
target_compile_features(kukri INTERFACE cxx_std_20)
target_link_libraries(kukri PRIVATE kukri_llvm ${KUKRI_UTF8PROC} Threads::Threads ${CMAKE_DL_LIBS})
# A host process often holds another LLVM, so ours is hidden. The build id is part of every cache key.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(kukri PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                                  LINKER:-z,nodelete LINKER:-Bsymbolic-functions LINKER:--build-id=sha1)
if(NOT KUKRI_SANITIZERS) # A sanitizer's own functions are in the program, not in the library.
  target_link_options(kukri PRIVATE LINKER:-z,defs)
endif()
if(KUKRI_HAS_LLD)
  # Debian strips LLVM, and the linker would say of each of its objects that it cannot fold them.
  target_link_options(kukri PRIVATE LINKER:--icf=safe LINKER:-O2 LINKER:--no-warnings)
endif()
# The number changes only if a program that was linked with the C API would break.
set_target_properties(kukri PROPERTIES LINK_DEPENDS ${exports} SOVERSION 1)
