cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES C CXX)

find_package(kukri REQUIRED)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE kukri::jit)

add_executable(embed_c embed.c)
target_link_libraries(embed_c PRIVATE kukri::jit m)
