# Both programs run in the root of the source tree, where they find their data.
kukri_sources(sources unit)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE kukri kukri_internal GTest::gtest_main)
kukri_precompile_standard_headers(unit_tests <gtest/gtest.h>)
find_path(KUKRI_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME /usr/local/cuda ${PROJECT_BINARY_DIR}/toolkit/nvidia/cu13 PATH_SUFFIXES include)
if(KUKRI_CUDA_HEADERS)
  target_include_directories(unit_tests SYSTEM PRIVATE ${KUKRI_CUDA_HEADERS})
endif()

kukri_sources(sources corpus)
add_executable(corpus_tests ${sources})
target_link_libraries(corpus_tests PRIVATE kukri_command_objects GTest::gtest)

add_subdirectory(fuzz/libfuzzer)
add_subdirectory(parser)

include(GoogleTest)
# No test may touch the user's cache.
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                     PROPERTIES ENVIRONMENT KUKRI_CACHE=off)
# One test a mode, so that a mode with nothing but skipped cases is reported as skipped.
foreach(mode check text cpu unoptimized sanitized ptxas cuda cuda_sanitized)
  add_test(NAME corpus.${mode} COMMAND corpus_tests --gtest_brief=1 --gtest_filter=${mode}.* WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(corpus.${mode} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT KUKRI_CACHE=off)
endforeach()
add_test(NAME corpus.gpu_passes COMMAND corpus_tests --gtest_brief=1 --gtest_filter=cpu.* WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(corpus.gpu_passes PROPERTIES ENVIRONMENT "KUKRI_CACHE=off;KUKRI_GPU_PASSES_ON_CPU=1;KUKRI_VARIANTS=general")
