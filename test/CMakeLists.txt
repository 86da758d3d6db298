find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(convrun_tests ${sources})
target_include_directories(convrun_tests PRIVATE .)
target_include_directories(convrun_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
# Tests are long and run once, so optimising them would only slow the build.
target_compile_options(convrun_tests PRIVATE -O0)
target_link_libraries(convrun_tests PRIVATE convrun_lib Catch2::Catch2)
add_dependencies(convrun_tests convrun)

set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS
  "CONVRUN_PROGRAM=\"$<TARGET_FILE:convrun>\";CONVRUN_REPOSITORY=\"${PROJECT_SOURCE_DIR}\"")

function(add_test_group name filter)
  add_test(NAME ${name} COMMAND convrun_tests "${filter}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

# Compiling kernels takes most of the time, so their tests are split for `ctest --parallel`.
set(remaining_variants "[variants]")
foreach(tag edges random shapes epilogue)
  add_test_group(variants_${tag} "[variants][${tag}]")
  string(APPEND remaining_variants "~[${tag}]")
endforeach()
add_test_group(variants_others "${remaining_variants}")
add_test_group(host "~[variants]~[program]")
add_test_group(program "[program]")
