cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES C CXX)

find_package(kukri REQUIRED)

add_executable(engine engine.cpp)
target_link_libraries(engine PRIVATE kukri::jit)
target_compile_definitions(engine PRIVATE FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(formulas formulas.c)
target_link_libraries(formulas PRIVATE kukri::jit m)
