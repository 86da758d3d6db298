find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(OPENCL_HPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
# Static where the system has them so, and the program then runs on machines that lack them.
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(EXIF_LIBRARY NAMES libexif.a exif REQUIRED)
find_path(MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_library(MINIZIP_LIBRARY NAMES libminizip.a minizip REQUIRED)
find_package(ZLIB REQUIRED)
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_program(FLATC flatc REQUIRED)
find_path(ONNX_SCHEMA_DIR onnx.proto PATH_SUFFIXES onnx REQUIRED)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

# Both model formats are read by code that is generated from their schemas and linked in.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/tflite_generated.h"
  COMMAND "${FLATC}" --cpp --scoped-enums --reflect-types -o "${generated}" models/tflite/tflite.fbs
  DEPENDS models/tflite/tflite.fbs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
set(onnx_sources "${generated}/onnx.pb.cc" "${generated}/newer.pb.cc")
add_custom_command(
  OUTPUT ${onnx_sources} "${generated}/onnx.pb.h" "${generated}/newer.pb.h"
  COMMAND protobuf::protoc "--cpp_out=lite:${generated}" -I "${ONNX_SCHEMA_DIR}" -I models/onnx
          onnx.proto newer.proto
  DEPENDS "${ONNX_SCHEMA_DIR}/onnx.proto" models/onnx/newer.proto
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
file(MAKE_DIRECTORY "${generated}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(convrun_lib STATIC ${sources} "${generated}/tflite_generated.h"
  ${onnx_sources})
target_compile_definitions(convrun_lib PUBLIC CONVRUN_VERSION="${PROJECT_VERSION}")
target_include_directories(convrun_lib PUBLIC .)
target_include_directories(convrun_lib SYSTEM
  PRIVATE ${EXIF_INCLUDE_DIR} ${SNDFILE_INCLUDE_DIR} ${MINIZIP_INCLUDE_DIR} ${OPENCL_HPP_INCLUDE_DIR} ${STB_INCLUDE_DIR})
target_include_directories(convrun_lib SYSTEM
  PUBLIC ${generated} ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(convrun_lib
  PUBLIC convrun_kernels nlohmann_json::nlohmann_json protobuf::libprotobuf-lite
         ${MINIZIP_LIBRARY} ZLIB::ZLIB
  PRIVATE ${EXIF_LIBRARY} OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})

# Only text.cpp compiles fmt's heavy part, which would add a second to every other file.
get_target_property(fmt_include_dirs fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(convrun_lib SYSTEM PUBLIC ${fmt_include_dirs})
set_source_files_properties(core/text.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
compile_in_units(convrun_lib)
# Their macros and their namespace "onnx" stay out of the other files.
set_source_files_properties(io/tensor_proto.cpp models/onnx/file.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The reference's inner loop is worth vectorising.
set_source_files_properties(ops/convolution/reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
# Parsing is mostly copying, so optimising it more would only slow the build.
set_source_files_properties(${onnx_sources} PROPERTIES COMPILE_OPTIONS "-w;-O1")
set_source_files_properties(io/stb.cpp PROPERTIES COMPILE_OPTIONS -w)
if(CONVRUN_FUZZ)
  target_compile_options(convrun_lib PRIVATE -fsanitize=fuzzer-no-link)
endif()
