cmake_minimum_required(VERSION 3.20)
file(STRINGS include/credo/base.h version_line REGEX "define CREDO_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(credo VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Exact Bayesian learning on tables")

option(CREDO_TESTS "Build the C tests" OFF)
option(CREDO_WERROR "Treat warnings as errors" OFF)
option(CREDO_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(CREDO_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

add_compile_definitions(_GNU_SOURCE)
# Double-double arithmetic is wrong if the compiler fuses a multiply and an add by itself.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno
                    $<$<BOOL:${CREDO_WERROR}>:-Werror>)
if(CREDO_SANITIZE)
  add_compile_definitions(CREDO_SANITIZED)
  add_compile_options(-fsanitize=${CREDO_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${CREDO_SANITIZE})
endif()
if(CREDO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

function(credo_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE include src)
  target_link_libraries(${name} PRIVATE ${CREDO_DEPENDENCIES} Boost::headers)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS src/kernels/*.c)
list(FILTER kernels EXCLUDE REGEX "/dispatch\\.c$")
list(REMOVE_ITEM sources ${kernels})
credo_objects(credo_core ${sources})

# src/kernels/dispatch.c asks the CPU for these same features.
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpclmul -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512cd -mavx512vbmi
                 -mavx512vbmi2 -mavx512ifma)
set(instruction_sets base)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
foreach(isa ${instruction_sets})
  credo_objects(credo_${isa} ${kernels})
  target_compile_definitions(credo_${isa} PRIVATE CR_ISA=${isa})
  target_compile_options(credo_${isa} PRIVATE ${${isa}_flags})
endforeach()

add_library(credo_shared SHARED ${objects})
add_library(credo_static STATIC ${objects})
foreach(library credo_shared credo_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME credo LINKER_LANGUAGE CXX)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${CREDO_DEPENDENCIES})
endforeach()
set_target_properties(credo_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(NOT APPLE) # Boost marks its exception types visible, whatever the compiler's default.
  target_link_options(credo_shared PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(credo ${cli_sources})
target_include_directories(credo PRIVATE cli)
target_link_libraries(credo PRIVATE credo_static)

include(python/CMakeLists.txt)
include(cmake/install.cmake)
include(cmake/tests.cmake)
