add_subdirectory(model)
add_subdirectory(storage)
add_subdirectory(hosting)
add_subdirectory(rpc)
