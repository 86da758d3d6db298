# Puts the text of every kernel file into the program.

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cl *.h)
string(REPLACE ";" "," kernel_list "${kernel_files}")
add_custom_command(
  OUTPUT kernel_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${kernel_list}"
          "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp" -P embed.cmake
  DEPENDS ${kernel_files} embed.cmake
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

add_library(convrun_kernels STATIC kernel_files.cpp)
set_target_properties(convrun_kernels PROPERTIES UNITY_BUILD OFF)
target_include_directories(convrun_kernels PUBLIC . PRIVATE ../lib)
