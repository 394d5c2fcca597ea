# find_package(kukri) gives the targets kukri::jit, kukri::runtime and kukri::command, and kukri_add_kernels().

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/kukri-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/kukri-kernels.cmake)
