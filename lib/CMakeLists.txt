find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(OPENCL_HPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
# Static where the system has them so, and the program then runs on machines that lack them.
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(EXIF_LIBRARY NAMES libexif.a exif REQUIRED)
find_library(ZLIB_LIBRARY NAMES libz.a z REQUIRED)
find_package(ZLIB REQUIRED)
find_program(FLATC flatc REQUIRED)

# Both model formats are read with headers alone, so the program needs no library for them.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/tflite_generated.h"
  COMMAND "${FLATC}" --cpp --scoped-enums -o "${generated}" models/tflite/tflite.fbs
  DEPENDS models/tflite/tflite.fbs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(convrun_lib STATIC ${sources} "${generated}/tflite_generated.h")
target_compile_definitions(convrun_lib PUBLIC CONVRUN_VERSION="${PROJECT_VERSION}")
target_include_directories(convrun_lib PUBLIC .)
target_include_directories(convrun_lib SYSTEM
  PRIVATE ${EXIF_INCLUDE_DIR} ${OPENCL_HPP_INCLUDE_DIR} ${STB_INCLUDE_DIR})
target_include_directories(convrun_lib SYSTEM
  PUBLIC ${generated} ${FLATBUFFERS_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(convrun_lib
  PUBLIC convrun_kernels nlohmann_json::nlohmann_json ZLIB::ZLIB
  PRIVATE ${EXIF_LIBRARY} OpenCL::OpenCL Threads::Threads)

# Only text.cpp compiles fmt's heavy part, which would add a second to every other file.
get_target_property(fmt_include_dirs fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(convrun_lib SYSTEM PUBLIC ${fmt_include_dirs})
set_source_files_properties(core/text.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
# The reference's inner loop is worth vectorising.
set_source_files_properties(reference/convolution.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(io/stb.cpp PROPERTIES COMPILE_OPTIONS -w)
if(CONVRUN_FUZZ)
  target_compile_options(convrun_lib PRIVATE -fsanitize=fuzzer-no-link)
endif()
