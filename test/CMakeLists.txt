find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(convrun_tests ${sources})
target_include_directories(convrun_tests PRIVATE .)
# Tests are long and run once, so optimising them would only slow the build.
target_compile_options(convrun_tests PRIVATE -O0)
target_link_libraries(convrun_tests PRIVATE convrun_lib Catch2::Catch2)
add_dependencies(convrun_tests convrun)

add_test(NAME variants COMMAND convrun_tests "[variants]" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
add_test(NAME others COMMAND convrun_tests "~[variants]" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
