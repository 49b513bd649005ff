
add_executable(reader_bench reader_bench.cc)
target_link_libraries(reader_bench PRIVATE beliefnet_formats)
