# What `cmake --install` installs, and what the .deb adds to that. See docs/deployment.md.
if(POLICY CMP0177) # destinations with ".." in them are normalised
  cmake_policy(SET CMP0177 NEW)
endif()
include(GNUInstallDirs)
set(deploy ${CMAKE_CURRENT_LIST_DIR})
set(data ${CMAKE_INSTALL_DATADIR})

add_custom_command(OUTPUT cubisect.1
  COMMAND ${deploy}/man-page.sh $<TARGET_FILE:cubisect> cubisect.1
  DEPENDS cubisect ${deploy}/man-page.sh
  VERBATIM)
add_custom_target(man-page ALL DEPENDS cubisect.1)

install(TARGETS cubisect)
# Not CMAKE_INSTALL_LIBEXECDIR, which may be anywhere: daemon/main.c looks here.
install(TARGETS cubisect-worker cubisect-tracer cubisect-launches
  DESTINATION ${CMAKE_INSTALL_BINDIR}/../libexec/cubisect)
install(DIRECTORY probes DESTINATION ${data}/cubisect)
install(FILES ${deploy}/cubisect.ini ${deploy}/github-workflow.yml DESTINATION ${data}/cubisect)
install(FILES ${deploy}/completion.bash
  DESTINATION ${data}/bash-completion/completions RENAME cubisect)
install(FILES ${PROJECT_BINARY_DIR}/cubisect.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The service names /usr, /etc and /var, so only the .deb has it.
set(only_in_deb COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${deploy}/debian/cubisect.service DESTINATION lib/systemd/system ${only_in_deb})
install(PROGRAMS ${deploy}/debian/cubisect-admin DESTINATION sbin ${only_in_deb})
install(FILES ${deploy}/cubisect.ini ${deploy}/debian/environment DESTINATION /etc/cubisect
  PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ ${only_in_deb})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} cubisect ALL / ${PROJECT_BINARY_DIR} cubisect service /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cubisect maintainers" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds the CUDA version that broke a repro")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Tries small repros on many CUDA toolkits, drivers, nightly builds or commits,
and names the first bad version and the one that fixed it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, python3-pip")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${deploy}/debian/conffiles ${deploy}/debian/postinst
  ${deploy}/debian/prerm ${deploy}/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
