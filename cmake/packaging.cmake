# What is installed beside the programs and plugins, and the Debian package.

find_program(SCDOC scdoc)
file(GLOB manuals CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/man/*.scd)
if(NOT SCDOC)
  message(STATUS "No scdoc: the man pages will not be built")
  set(manuals)
endif()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)
foreach(manual ${manuals})
  cmake_path(GET manual STEM LAST_ONLY name)
  string(REGEX MATCH "[0-9]$" section ${name})
  set(page ${PROJECT_BINARY_DIR}/man/${name})
  add_custom_command(OUTPUT ${page}.gz COMMAND ${SCDOC} < ${manual} > ${page} COMMAND gzip -9nf ${page}
                     DEPENDS ${manual})
  list(APPEND pages ${page}.gz)
  install(FILES ${page}.gz DESTINATION share/man/man${section})
endforeach()
add_custom_target(manuals ALL DEPENDS ${pages})

install(FILES etc/bash-completion/skelcast DESTINATION share/bash-completion/completions)
install(FILES etc/slurm.conf.example etc/plugstack.conf.example etc/prometheus-alerts.yml
        DESTINATION share/doc/skelcast/examples)
install(FILES etc/sysusers.conf DESTINATION lib/sysusers.d RENAME skelcast.conf)
install(FILES LICENSE DESTINATION share/doc/skelcast RENAME copyright)
install(FILES CHANGELOG.md DESTINATION share/doc/skelcast)
install(DIRECTORY docs/ DESTINATION share/doc/skelcast PATTERN man EXCLUDE)

# The unit names the daemon by its full path, and `cmake --install --prefix` chooses that only now.
install(CODE "
  set(unit_directory \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/systemd/system\")
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE)
  configure_file(\"${PROJECT_SOURCE_DIR}/etc/skelcastd.service.in\" \"\${unit_directory}/skelcastd.service\"
                 @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system/skelcastd.service\")")

# The rest is for a Slurm that came from Debian's packages.
execute_process(COMMAND dpkg-query --show "--showformat=\${Version}" libslurm-dev
                OUTPUT_VARIABLE slurm_package_version ERROR_QUIET)
if(NOT SKELCAST_SLURM OR NOT slurm_package_version MATCHES "^${SKELCAST_SLURM_VERSION}-")
  return()
endif()

# With these links in Slurm's own directory, slurm.conf needs no PluginDir.
set(linked_plugins job_submit_skelcast.so spank_skelcast.so)
if(TARGET site_factor_skelcast)
  list(APPEND linked_plugins site_factor_skelcast.so skelcast.so)
endif()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(plugin ${linked_plugins})
  file(CREATE_LINK ../../skelcast/${plugin} ${PROJECT_BINARY_DIR}/links/${plugin} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${plugin} DESTINATION lib/${CMAKE_LIBRARY_ARCHITECTURE}/slurm-wlm
          COMPONENT debian EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};skelcast;ALL;/" "${PROJECT_BINARY_DIR};skelcast;debian;/")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Skelcast project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "Traces an MPI job once, replays its skeleton on each class of nodes, and feeds\n\
the predicted runtime into Slurm's priority, placement and backfill.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
# A build for a later Slurm is a later package, so that apt upgrades the two together.
string(REPLACE "-" "." slurm_in_release ${slurm_package_version})
set(CPACK_DEBIAN_PACKAGE_RELEASE 1+slurm${slurm_in_release})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# slurmctld refuses to start with a plugin that was built for any other version.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "slurm-wlm-basic-plugins (= ${slurm_package_version}), slurm-client (= ${slurm_package_version}), passwd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS mpich)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/etc/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
