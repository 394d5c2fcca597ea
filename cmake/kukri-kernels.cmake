# kukri_add_kernels(<name> SOURCE <file.py>
#                   [KERNELS <expression>...] [SIGNATURES <signature>...] [ARCHITECTURES <sm_XX>...] [CUBINS]
#                   [DEFINITIONS <NAME=EXPR>...] [INCLUDE_DIRECTORIES <folder>...] [OPTIONS <flag>...])
#
# Makes the static library <name> out of a file's kernels. What links it can include <name>.h, and gets kukri::runtime.
# It is compiled again when the file, a module that it imports, linked code or kukri itself changes.
function(kukri_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 given CUBINS SOURCE
                        "KERNELS;SIGNATURES;ARCHITECTURES;DEFINITIONS;INCLUDE_DIRECTORIES;OPTIONS")
  if(NOT given_SOURCE)
    message(FATAL_ERROR "kukri_add_kernels(${name}) needs SOURCE <file.py>.")
  elseif(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kukri_add_kernels(${name}) does not know: ${given_UNPARSED_ARGUMENTS}")
  endif()

  set(flags ${given_OPTIONS})
  set(keywords KERNELS SIGNATURES ARCHITECTURES DEFINITIONS INCLUDE_DIRECTORIES)
  set(spellings -k -s --arch -D -I)
  foreach(keyword flag IN ZIP_LISTS keywords spellings)
    foreach(value IN LISTS given_${keyword})
      list(APPEND flags ${flag} "${value}")
    endforeach()
  endforeach()
  if(given_CUBINS)
    list(APPEND flags --cubins)
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kukri)
  set(output ${folder}/${name})
  file(MAKE_DIRECTORY ${folder})
  # It runs in the source folder, so that the paths in the kernels' error messages are the same in every checkout.
  add_custom_command(OUTPUT ${output}.o ${output}.h
                     COMMAND kukri::command compile ${given_SOURCE} --emit library -o ${output} --depfile ${output}.d ${flags}
                     DEPENDS ${given_SOURCE} kukri::command $<TARGET_FILE:kukri::jit>
                     DEPFILE ${output}.d
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                     COMMENT "Compiling the kernels of ${given_SOURCE}"
                     VERBATIM)
  add_library(${name} STATIC ${output}.o ${output}.h)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if("CXX" IN_LIST languages)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endif()
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${name} INTERFACE kukri::runtime)
endfunction()
