find_package(CLI11 2.1 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(convrun ${sources})
target_include_directories(convrun PRIVATE .)
target_link_libraries(convrun PRIVATE convrun_lib CLI11::CLI11)
