# The Python package. A wheel installs the component `python`; any other build leaves a package that
# can be imported from <build>/python.
option(CREDO_PYTHON "Build the Python package" OFF)
if(NOT SKBUILD AND NOT CREDO_PYTHON)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB extension_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/extension/*.c)
Python_add_library(credo_python MODULE ${extension_sources})
target_link_libraries(credo_python PRIVATE credo_static)
# The module's copy of the library must not stand in for another in the same process.
target_link_options(credo_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
set(package ${CMAKE_BINARY_DIR}/python/credo)
set_target_properties(credo_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                                              LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS credo_python DESTINATION credo COMPONENT python)
  install(TARGETS credo DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(GLOB modules CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/credo/*.py*
                                      ${CMAKE_CURRENT_LIST_DIR}/credo/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules})
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
