# What `cmake --install` and `cpack` deliver. The component "programs" is all that a host needs to
# run beliefnet, and "client" is what other programs build against.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

foreach(library client grpc proto)
  set_target_properties(beliefnet_${library} PROPERTIES EXPORT_NAME ${library})
endforeach()
install(TARGETS beliefnet_client beliefnet_grpc beliefnet_proto EXPORT beliefnet-targets
        ARCHIVE COMPONENT client INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY client/include/beliefnet ${PROJECT_BINARY_DIR}/generated/beliefnet proto/beliefnet
        TYPE INCLUDE COMPONENT client FILES_MATCHING PATTERN "*.h" PATTERN "*.proto")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/beliefnet)
write_basic_package_version_file(beliefnet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT beliefnet-targets NAMESPACE beliefnet:: DESTINATION ${package_dir} COMPONENT client)
install(FILES deploy/cmake/beliefnet-config.cmake
              ${PROJECT_BINARY_DIR}/beliefnet-config-version.cmake
        DESTINATION ${package_dir} COMPONENT client)

if(NOT BELIEFNET_CLIENT_ONLY)
  # Libraries from outside the system's folders, such as conda-forge's, are found where they were.
  set_target_properties(beliefnet beliefnet-server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS beliefnet beliefnet-server RUNTIME COMPONENT programs)
  install(FILES deploy/systemd/beliefnet.service DESTINATION lib/systemd/system COMPONENT programs)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The beliefnet maintainers")
set(CPACK_PACKAGE_DESCRIPTION "A gRPC server, its command line, and the C++ client library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# find_package(beliefnet) needs these; the programs do not.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libabsl-dev, libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
