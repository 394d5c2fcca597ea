# What `cmake --install` puts in a prefix: the command, both libraries, the headers, and files for CMake and pkg-config.
# The prefix can be moved afterwards.

include(CMakePackageConfigHelpers)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set_target_properties(kukri_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} EXPORT_NAME command)
set_target_properties(kukri PROPERTIES INSTALL_RPATH $ORIGIN EXPORT_NAME jit)
set_target_properties(kukri_runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS kukri kukri_runtime kukri_command EXPORT kukri INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/include/ compiler/include/ TYPE INCLUDE)
install(FILES NOTICES.md TYPE DOC)
if(KUKRI_LICENSES) # A folder of the texts that it names.
  install(DIRECTORY ${KUKRI_LICENSES} TYPE DOC)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kukri)
write_basic_package_version_file(kukri-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT kukri NAMESPACE kukri:: FILE kukri-targets.cmake DESTINATION ${package})
install(FILES cmake/kukri-config.cmake cmake/kukri-kernels.cmake ${PROJECT_BINARY_DIR}/kukri-config-version.cmake
        DESTINATION ${package})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE lib_to_include)
function(kukri_install_pc name description libraries)
  configure_file(cmake/kukri.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
kukri_install_pc(kukri "Compiles and launches GPU kernels written in Python" "-lkukri")
kukri_install_pc(kukri-runtime "Launches kernels that kukri compiled ahead of time" "-lkukri_runtime -lstdc++ -lm -ldl -pthread")
