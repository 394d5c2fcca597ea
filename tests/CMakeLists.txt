find_package(GTest)
kukri_require(GTest_FOUND GoogleTest libgtest-dev)

kukri_sources(sources unit)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE kukri kukri_internal GTest::gtest_main)
kukri_precompile_standard_headers(unit_tests <gtest/gtest.h>)
include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
