kukri_sources(sources .)
add_library(kukri_runtime_objects OBJECT ${sources})
target_link_libraries(kukri_runtime_objects PRIVATE kukri_internal)
kukri_precompile_standard_headers(kukri_runtime_objects)
set_source_files_properties(support/format.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_library(kukri_runtime STATIC $<TARGET_OBJECTS:kukri_runtime_objects>)
add_library(kukri::runtime ALIAS kukri_runtime)
target_include_directories(kukri_runtime INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kukri_runtime INTERFACE cxx_std_20)
# The last two are for a program in C.
target_link_libraries(kukri_runtime INTERFACE Threads::Threads ${CMAKE_DL_LIBS} stdc++ m)
