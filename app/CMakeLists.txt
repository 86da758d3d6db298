find_package(CLI11 2.1 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(convrun ${sources})
target_include_directories(convrun PRIVATE .)
target_link_libraries(convrun PRIVATE convrun_lib CLI11::CLI11 resolv)  # the C library has base64 there
compile_in_units(convrun)

# The completion scripts come from the program's own parser.
foreach(shell bash zsh fish)
  add_custom_command(TARGET convrun POST_BUILD
    COMMAND convrun completion ${shell} > "${PROJECT_BINARY_DIR}/completion.${shell}")
endforeach()

# Relative, so that an installation can be moved.
file(RELATIVE_PATH data_from_program
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/convrun")
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "CONVRUN_DATA_FROM_PROGRAM=\"${data_from_program}\"")
