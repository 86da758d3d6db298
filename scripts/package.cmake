# What `cmake --install` and CPack write.

# The manual, the examples and the sample keep their places, so the paths between them hold.
set(data "${CMAKE_INSTALL_DATADIR}/convrun")
set(staged "${PROJECT_BINARY_DIR}/staged")
install(TARGETS convrun)
install(FILES README.md LICENSE DESTINATION "${data}")
install(DIRECTORY configs docs samples DESTINATION "${data}"
  PATTERN "*.in" EXCLUDE PATTERN "*_maps.png" EXCLUDE PATTERN resnet18_stem.json EXCLUDE)

# An installed sample cannot write its picture beside itself, so it leaves that to -o.
file(READ configs/resnet18_stem.json sample)
string(REGEX REPLACE ",\n  \"output\": [^\n]*" "" sample "${sample}")
file(GENERATE OUTPUT "${staged}/resnet18_stem.json" CONTENT "${sample}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS configs/resnet18_stem.json)
install(FILES "${staged}/resnet18_stem.json" DESTINATION "${data}/configs")

# A staged file, as Debian wants it: at the highest level, and without a time.
function(install_compressed name destination)
  execute_process(COMMAND gzip -9nkf "${staged}/${name}")
  install(FILES "${staged}/${name}.gz" DESTINATION "${destination}")
endfunction()

configure_file(docs/convrun.1.in "${staged}/convrun.1" @ONLY)
install_compressed(convrun.1 "${CMAKE_INSTALL_MANDIR}/man1")

# Debian asks for one, whose last line has the place for an address.
set(authors "The convrun authors")
string(TIMESTAMP today "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${staged}/changelog" "convrun (${PROJECT_VERSION}) unstable; urgency=medium

  * Release ${PROJECT_VERSION}. The manual is in /usr/share/convrun/docs.

 -- ${authors} <>  ${today}
")
install_compressed(changelog "${CMAKE_INSTALL_DOCDIR}")

install(FILES "${PROJECT_BINARY_DIR}/completion.bash" RENAME convrun
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${PROJECT_BINARY_DIR}/completion.zsh" RENAME _convrun
  DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES "${PROJECT_BINARY_DIR}/completion.fish" RENAME convrun.fish
  DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

# These libraries are inside the program, so their notices go with it.
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
foreach(package libcli11-dev libexif-dev libflatbuffers-dev libfmt-dev libminizip-dev libonnx-dev
                libprotobuf-dev libstb-dev
                nlohmann-json3-dev opencl-clhpp-headers)
  get_filename_component(notice "/usr/share/doc/${package}/copyright" REALPATH)
  install(FILES "${notice}" OPTIONAL
    DESTINATION "${CMAKE_INSTALL_DOCDIR}/third-party" RENAME "${package}.copyright")
endforeach()

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
set(CPACK_GENERATOR TGZ)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "${authors}")
set(CPACK_PACKAGE_DESCRIPTION
  "convrun reads a layer from JSON, or a model from a .tflite or .onnx file,
runs it on a GPU or a CPU, and writes its output and timing. Its 8-bit results
equal those of the framework that the layer came from.")
set(CPACK_PACKAGE_FILE_NAME "convrun-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libsndfile1)  # it is loaded for the first .wav file
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
