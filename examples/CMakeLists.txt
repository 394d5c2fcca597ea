add_executable(function_tuple function_tuple.cpp)
target_link_libraries(function_tuple PRIVATE kukri::jit)
add_test(NAME example.function_tuple COMMAND function_tuple ${CMAKE_CURRENT_SOURCE_DIR}/function_tuple.py)
set_tests_properties(example.function_tuple PROPERTIES ENVIRONMENT KUKRI_CACHE=off)
