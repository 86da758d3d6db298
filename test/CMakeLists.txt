find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/fuzz/main.cpp$")
add_executable(convrun_tests ${sources})
target_include_directories(convrun_tests PRIVATE .)
target_include_directories(convrun_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
# Tests are long and run once, so optimising them would only slow the build.
target_compile_options(convrun_tests PRIVATE -O0)
target_link_libraries(convrun_tests PRIVATE convrun_lib Catch2::Catch2)
add_dependencies(convrun_tests convrun)

# Always compiled, so that the compiler and the linter see it.
add_library(convrun_fuzz_entry OBJECT fuzz/main.cpp)
target_include_directories(convrun_fuzz_entry PUBLIC .)
target_link_libraries(convrun_fuzz_entry PUBLIC convrun_lib)
if(CONVRUN_FUZZ)
  add_executable(convrun_fuzz fuzz/json_mutator.cpp fuzz/targets.cpp support/program.cpp)
  target_link_libraries(convrun_fuzz PRIVATE convrun_fuzz_entry -fsanitize=fuzzer)
endif()

set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS
  "CONVRUN_PROGRAM=\"${PROJECT_BINARY_DIR}/convrun\";CONVRUN_REPOSITORY=\"${PROJECT_SOURCE_DIR}\"")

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
add_test_group(host "~[variants]~[program]~[oclgrind]~[assembly]")
add_test_group(program "[program]~[plain_build]~[property]")
add_test_group(property "[property]")
# These limit the address space or package the program, which a sanitized build cannot bear.
add_test_group(plain_build "[plain_build]")
set_tests_properties(host program property PROPERTIES LABELS sanitized)
# OpenCL drivers keep their memory to the end.
set_tests_properties(program property PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# For a group that needs tools which may be absent.
function(add_skipped_group name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

find_program(OCLGRIND oclgrind)
if(OCLGRIND)
  add_test(NAME oclgrind
    COMMAND "${OCLGRIND}" --check-api --data-races --uniform-writes
            --log "${CMAKE_CURRENT_BINARY_DIR}/oclgrind.log" $<TARGET_FILE:convrun_tests> "[oclgrind]")
  set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "skipped")
else()
  add_skipped_group(oclgrind "it needs oclgrind")
endif()

find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
find_program(CLANG clang)
find_file(LIBCLC nvptx64--nvidiacl.bc PATHS /usr/lib/clc /usr/share/clc)
if(PTXAS AND CLANG AND LIBCLC)
  add_test_group(assembly "[assembly]")
  set_tests_properties(assembly PROPERTIES
    ENVIRONMENT "PTXAS=${PTXAS};CLANG=${CLANG};LIBCLC=${LIBCLC}")
else()
  add_skipped_group(assembly "it needs ptxas, clang and libclc")
endif()
