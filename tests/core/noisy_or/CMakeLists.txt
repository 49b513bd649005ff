add_subdirectory(diagnosis)
