# Sets CREDO_DEPENDENCIES to the libraries that libcredo links, as paths and flags that stay valid
# in the installed package files.
find_package(Threads REQUIRED)
find_package(Boost 1.71 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED jansson>=2.13 libisal>=2.30 libzstd liblzma)
include_directories(SYSTEM ${PACKAGES_INCLUDE_DIRS} ${BZIP2_INCLUDE_DIRS} ${ZLIB_INCLUDE_DIRS})

# Threaded OpenBLAS spins its threads against ours from the moment it loads, and its last bits
# depend on their number, so the serial build is preferred.
find_library(CREDO_LAPACK openblas NO_DEFAULT_PATH
             PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial)
if(CREDO_LAPACK)
  set(LAPACK_LIBRARIES ${CREDO_LAPACK})
else()
  find_package(LAPACK REQUIRED)
endif()

set(CREDO_DEPENDENCIES ${LAPACK_LIBRARIES} ${PACKAGES_LINK_LIBRARIES} ${BZIP2_LIBRARIES}
                       ${ZLIB_LIBRARIES} ${CMAKE_THREAD_LIBS_INIT} stdc++ m)
