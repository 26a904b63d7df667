# The command, the libraries and their headers, and the files by which builds find them.
if(SKBUILD)
  return()
endif()
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/credo)
set_target_properties(credo_shared PROPERTIES EXPORT_NAME credo)
set_target_properties(credo_static PROPERTIES EXPORT_NAME static)
install(TARGETS credo)
install(TARGETS credo_shared credo_static EXPORT credo)
install(DIRECTORY include/credo TYPE INCLUDE)
install(EXPORT credo NAMESPACE credo:: FILE credo-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(credo-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/credo-config-version.cmake DESTINATION ${package_folder})

list(TRANSFORM CREDO_DEPENDENCIES REPLACE "^([^/-].*)$" "-l\\1" OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/credo.pc.in credo.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/credo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes its own manual and completions, from its table of options.
set(generated credo.1 credo.bash credo.zsh)
set(forms man bash zsh)
foreach(file form IN ZIP_LISTS generated forms)
  add_custom_command(OUTPUT ${file} COMMAND credo --generate ${form} > ${file} DEPENDS credo)
endforeach()
if(NOT CMAKE_CROSSCOMPILING AND NOT CREDO_SANITIZE)
  add_custom_target(manual ALL DEPENDS ${generated})
  install(FILES ${PROJECT_BINARY_DIR}/credo.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/credo.bash RENAME credo
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${PROJECT_BINARY_DIR}/credo.zsh RENAME _credo
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
