# What `cmake --install` installs, and the Debian package and tarball that `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ptxstat)

# The program writes its own man page.
set(man_page "${PROJECT_BINARY_DIR}/ptxstat.1")
install(CODE "execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:ptxstat>\"
                                      help --format man -o \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES "${man_page}" DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES completions/ptxstat.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ptxstat)
install(FILES completions/_ptxstat DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/ptxstat.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

set(version_file "${PROJECT_BINARY_DIR}/ptxstat-config-version.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/ptxstat-config.cmake "${version_file}" DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/ptxstat)

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
set(CPACK_GENERATOR TGZ)
if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "ptxstat-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The ptxstat developers <ptxstat@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "static analyser and visualiser for NVIDIA PTX")
set(CPACK_PACKAGE_DESCRIPTION "Tells what a GPU kernel costs, and why: register pressure, divergence, memory
traffic, bank conflicts and tensor-core shapes. It needs neither a GPU nor CUDA.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libgvc loads its layout plugins at run time, where dpkg-shlibdeps cannot see them. Releases differ in which
# package holds them, but graphviz brings them in on all.
set(CPACK_DEBIAN_PACKAGE_DEPENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cpp, sqlite3")
include(CPack)
