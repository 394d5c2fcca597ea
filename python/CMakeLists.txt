# The Python package. In a build tree it is importable from python/; a wheel takes the component `python`.

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_folder)
  set(missing "The Python package needs Python 3.11 or later with its headers (python3-dev) and nanobind")
  if(SKBUILD)
    message(FATAL_ERROR "${missing}.")
  endif()
  message(STATUS "${missing}, so it is left out.")
  return()
endif()
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder} NO_DEFAULT_PATH)

set(package ${CMAKE_CURRENT_BINARY_DIR}/kukri)
kukri_sources(sources native)
# Not the stable ABI: it has neither audit hooks nor, before 3.12, vectorcall.
nanobind_add_module(kukri_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kukri ${sources})
target_link_libraries(kukri_python PRIVATE kukri kukri_internal)
kukri_precompile_standard_headers(kukri_python <nanobind/nanobind.h>)
set_target_properties(kukri_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                              INSTALL_RPATH $ORIGIN/lib)

# Links rather than copies, so that an edit needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB earlier ${package}/*.py)
foreach(link IN LISTS earlier)
  if(NOT EXISTS ${link}) # Its module has been moved or deleted.
    file(REMOVE ${link})
  endif()
endforeach()
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kukri kukri/*.py kukri/*.pyi)
foreach(entry IN LISTS entries ITEMS _bridge _frameworks _numba cuda py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kukri/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

if(SKBUILD)
  set_target_properties(kukri_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(FILES ../NOTICES.md DESTINATION kukri COMPONENT python)
  if(KUKRI_LICENSES)
    install(DIRECTORY ${KUKRI_LICENSES} DESTINATION kukri COMPONENT python)
  endif()
  install(TARGETS kukri_python LIBRARY DESTINATION kukri COMPONENT python)
  install(TARGETS kukri kukri_command LIBRARY DESTINATION kukri/lib COMPONENT python NAMELINK_SKIP
                                      RUNTIME DESTINATION kukri/bin COMPONENT python)
endif()
