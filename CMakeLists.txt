cmake_minimum_required(VERSION 3.18)
project(convrun VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Runs convolution and activation layers on OpenCL devices")

option(CONVRUN_TESTS "Build the tests" ON)
option(CONVRUN_WERROR "Treat the compiler's warnings as errors" OFF)
option(CONVRUN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CONVRUN_FUZZ "Also build convrun_fuzz, with both sanitizers. It needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(GNUInstallDirs)

# A fused multiply-add would change results that have to be bit-exact.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 sees overlaps inside std::string that are not there
endif()
if(CONVRUN_WERROR)
  add_compile_options(-Werror)
endif()
if(CONVRUN_SANITIZE OR CONVRUN_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  add_link_options(${sanitizers})
endif()

add_subdirectory(kernels)
add_subdirectory(lib)
add_subdirectory(app)
if(CONVRUN_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
include(scripts/package.cmake)
