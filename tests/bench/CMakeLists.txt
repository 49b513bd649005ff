add_executable(core_distance core_distance.cc)
target_link_libraries(core_distance PRIVATE Threads::Threads)

add_executable(reader_bench reader_bench.cc)
target_link_libraries(reader_bench PRIVATE beliefnet_formats)

add_executable(diagnosis_bench diagnosis_bench.cc)
target_link_libraries(diagnosis_bench PRIVATE beliefnet_diagnosis_reference)

add_executable(service_bench service_bench.cc)
target_link_libraries(service_bench
  PRIVATE beliefnet::client beliefnet_formats beliefnet_server_model beliefnet_server_process)

# OpenBLAS gives the sgemm that a sweep is measured against.
find_package(OpenBLAS CONFIG REQUIRED)
add_executable(sbn_bench sbn_bench.cc)
target_include_directories(sbn_bench SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(sbn_bench PRIVATE ${OpenBLAS_LIBRARIES} beliefnet_formats beliefnet_sbn)

add_executable(noisy_or_bench noisy_or_bench.cc)
target_link_libraries(noisy_or_bench
  PRIVATE beliefnet_formats beliefnet_noisy_or_reference beliefnet_server_model)

add_executable(client_bench client_bench.cc)
target_link_libraries(client_bench PRIVATE beliefnet::client beliefnet_formats)

# The same for Python, with the package as the tests install it.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bin/python_bench
  CONTENT "#!/bin/sh\nPYTHONPATH='${PROJECT_BINARY_DIR}/python/site' exec '${BELIEFNET_PYTHON}' -B \\
  '${CMAKE_CURRENT_SOURCE_DIR}/python_bench.py' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
