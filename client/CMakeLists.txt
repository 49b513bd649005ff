if(NOT BELIEFNET_CLIENT_ONLY)
  add_subdirectory(formats)
  add_subdirectory(cli)
endif()
