# `cmake --install`, and the .deb that CPack makes of it.
include(GNUInstallDirs)

set(linux ${PROJECT_SOURCE_DIR}/packaging/linux)
file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/shardscope.1.gz PATHS ${linux}/shardscope.1 FORMAT raw COMPRESSION GZip)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${linux}/shardscope.1)

install(TARGETS shardscope)
install(FILES ${PROJECT_BINARY_DIR}/shardscope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${linux}/shardscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES ${linux}/org.shardscope.shardscope.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
install(FILES resources/shardscope.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES resources/example.h5 DESTINATION ${CMAKE_INSTALL_DATADIR}/shardscope)
install(DIRECTORY resources/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/shardscope OPTIONAL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The shardscope project")
set(CPACK_PACKAGE_DESCRIPTION "Opens HDF5 snapshots from JAX, PyTorch and TensorFlow jobs and shows where every
piece of every array lives, what each device holds, and how memory moved.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded while it runs, so that no library's name gives them away.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "hdf5-filter-plugin, hdf5-filter-plugin-blosc-serial, qt6-wayland")
include(CPack)
