cmake_minimum_required(VERSION 3.25)
project(aot LANGUAGES CXX)

find_package(kukri REQUIRED)

kukri_add_kernels(kernels SOURCE kernels.py INCLUDE_DIRECTORIES ../embed ARCHITECTURES sm_75 sm_90
                  KERNELS kinetic_energy add.reduce
                  SIGNATURES "pull: (float32[:, ::1], Particle[::1], Settings, LAWS)"
                             "advance: (Particle[::1], float32[:, ::1], Settings)")

add_executable(aot aot.cpp)
target_link_libraries(aot PRIVATE kernels)
