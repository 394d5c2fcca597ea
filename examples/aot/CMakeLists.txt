cmake_minimum_required(VERSION 3.25)
project(aot LANGUAGES CXX)

find_package(kukri REQUIRED)

kukri_add_kernels(kernels SOURCE kernels.py ARCHITECTURES sm_75 sm_90)

add_executable(aot aot.cpp)
target_link_libraries(aot PRIVATE kernels)
