# All of the command but main(), so that the corpus runner can call it without starting processes.
kukri_sources(sources command)
add_library(kukri_command_objects OBJECT ${sources})
target_link_libraries(kukri_command_objects PUBLIC kukri kukri_internal)
target_include_directories(kukri_command_objects SYSTEM PRIVATE ${KUKRI_CLI11_HEADERS})
kukri_precompile_standard_headers(kukri_command_objects)

add_executable(kukri_command main.cpp)
target_link_libraries(kukri_command PRIVATE kukri_command_objects)
set_target_properties(kukri_command PROPERTIES OUTPUT_NAME kukri)

# For spec.py.
add_executable(list_builtins list_builtins.cpp)
target_link_libraries(list_builtins PRIVATE kukri kukri_internal)

if(KUKRI_TESTS)
  add_executable(cache_benchmark benchmarks/cache.cpp)
  target_link_libraries(cache_benchmark PRIVATE kukri kukri_internal)
  add_executable(memory_benchmark benchmarks/memory.cpp)
  target_link_libraries(memory_benchmark PRIVATE kukri)
  add_library(bare_launch SHARED benchmarks/bare_launch.cpp)
  target_link_libraries(bare_launch PRIVATE kukri kukri_internal)
  add_executable(launch_benchmark benchmarks/launch_cost.cpp)
  target_link_libraries(launch_benchmark PRIVATE bare_launch kukri kukri_internal)
endif()
