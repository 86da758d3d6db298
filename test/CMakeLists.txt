find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/fuzz/main.cpp$|/faulty_driver/")
add_executable(convrun_tests ${sources})
target_include_directories(convrun_tests PRIVATE .)
target_include_directories(convrun_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
# Tests are long and run once, so optimising them would only slow the build.
target_compile_options(convrun_tests PRIVATE -O0)
target_link_libraries(convrun_tests PRIVATE convrun_lib Catch2::Catch2)
add_dependencies(convrun_tests convrun faulty_driver)
compile_in_units(convrun_tests)
# It has Catch2 compile its own code.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_package(OpenCL REQUIRED)
add_library(faulty_driver MODULE faulty_driver/faulty_driver.cpp)
set_target_properties(faulty_driver PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD OFF)
target_include_directories(faulty_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(faulty_driver PRIVATE ${CMAKE_DL_LIBS})

# Always compiled, so that the compiler and the linter see it.
add_library(convrun_fuzz_entry OBJECT fuzz/main.cpp)
set_target_properties(convrun_fuzz_entry PROPERTIES UNITY_BUILD OFF)
target_include_directories(convrun_fuzz_entry PUBLIC .)
target_link_libraries(convrun_fuzz_entry PUBLIC convrun_lib)
if(CONVRUN_FUZZ)
  add_executable(convrun_fuzz fuzz/json_mutator.cpp fuzz/targets.cpp support/program.cpp)
  set_target_properties(convrun_fuzz PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(convrun_fuzz PRIVATE convrun_fuzz_entry -fsanitize=fuzzer)
endif()

set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS
  "CONVRUN_PROGRAM=\"${PROJECT_BINARY_DIR}/convrun\";CONVRUN_REPOSITORY=\"${PROJECT_SOURCE_DIR}\"")

function(add_test_group name filter)
  add_test(NAME ${name} COMMAND convrun_tests "${filter}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

# Stands in for a group whose tools are absent.
function(add_skipped_group name needs)
  if(CONVRUN_SKIP_NO_TESTS)
    message(SEND_ERROR "The test group ${name} needs ${needs}.")
  endif()
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: it needs ${needs}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

# The group of the tests with that tag. Further arguments are the results of searches for its tools.
function(add_group_needing tag needs)
  if(ARGN MATCHES "-NOTFOUND")
    add_skipped_group(${tag} "${needs}")
  else()
    add_test_group(${tag} "[${tag}]")
  endif()
endfunction()

# Compiling kernels takes most of the time, so their tests are split for `ctest --parallel`.
set(remaining_variants "[variants]")
foreach(tag edges random shapes epilogue fused graphs)
  add_test_group(variants_${tag} "[variants][${tag}]")
  string(APPEND remaining_variants "~[${tag}]")
endforeach()
add_test_group(variants_others "${remaining_variants}")
add_test_group(host "~[variants]~[program]~[oclgrind]~[assembly]~[intel_gpu]~[amd_gpu]")
add_test_group(program
  "[program]~[property]~[release]~[plain_build]~[onnx_backend]~[locale]~[packages]~[lintian]~[browser]~[shells]")
add_test_group(property "[property]")
add_test_group(release "[release]")
add_test_group(plain_build "[plain_build]")

find_path(ONNX_TEST_DATA node PATHS /usr/share/libonnx-testdata/data NO_DEFAULT_PATH)
add_group_needing(onnx_backend "libonnx-testdata" ${ONNX_TEST_DATA})

find_file(TURKISH_LOCALE tr_TR PATHS /usr/share/i18n/locales NO_DEFAULT_PATH)
add_group_needing(locale "the sources of locales" ${TURKISH_LOCALE})

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
add_group_needing(packages "dpkg-dev and file" ${DPKG_SHLIBDEPS} ${FILE_PROGRAM})

find_program(LINTIAN lintian)
add_group_needing(lintian "lintian" ${LINTIAN})

find_program(CHROMIUM chromium)
add_group_needing(browser "chromium" ${CHROMIUM})

find_program(ZSH zsh)
find_program(FISH fish)
add_group_needing(shells "zsh and fish" ${ZSH} ${FISH})

find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
find_program(CLANG clang)
find_file(LIBCLC nvptx64--nvidiacl.bc PATHS /usr/lib/clc /usr/share/clc)
add_group_needing(assembly "ptxas, clang and libclc" ${PTXAS} ${CLANG} ${LIBCLC})
set_tests_properties(assembly PROPERTIES
  ENVIRONMENT "PTXAS=${PTXAS};CLANG=${CLANG};LIBCLC=${LIBCLC}")

find_program(OCLGRIND oclgrind)
if(OCLGRIND)
  add_test(NAME oclgrind
    COMMAND "${OCLGRIND}" --check-api --data-races --uniform-writes
            --log "${CMAKE_CURRENT_BINARY_DIR}/oclgrind.log" $<TARGET_FILE:convrun_tests> "[oclgrind]")
  add_test(NAME simulated_chains COMMAND "${OCLGRIND}" $<TARGET_FILE:convrun_tests> "[chain],[expansion]")
  set_tests_properties(simulated_chains PROPERTIES
    ENVIRONMENT CONVRUN_DEVICE=oclgrind FAIL_REGULAR_EXPRESSION "Invalid (read|write)|divergence")
else()
  add_skipped_group(oclgrind "oclgrind")
endif()

# A sanitized build cannot bear plain_build's limits and preloaded library, nor being packaged.
set(program_groups program property release onnx_backend locale)
set_tests_properties(host ${program_groups} PROPERTIES LABELS sanitized)
# OpenCL drivers keep their memory to the end.
set_tests_properties(${program_groups} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
# The longest start first.
set_tests_properties(program PROPERTIES COST 2)
set_tests_properties(onnx_backend property variants_others PROPERTIES COST 1)
