add_executable(dump_trees dump_trees.cpp)
target_link_libraries(dump_trees PRIVATE kukri kukri_internal)
