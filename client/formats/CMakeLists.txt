find_package(ZLIB REQUIRED)
find_package(simdjson CONFIG REQUIRED)
include(libcsv.cmake)
# These two have no CMake package that is the same everywhere.
find_library(BELIEFNET_ZSTD_LIBRARY zstd REQUIRED)
find_path(BELIEFNET_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

beliefnet_library(beliefnet_formats
  SOURCES bucket_store.cc byte_source.cc coordinate_parsers.cc csv_cell.cc csv_splitter.cc
          errors.cc fields.cc file_reader.cc format.cc graph_tables.cc input_files.cc
          json_parser.cc line_reader.cc row_builder.cc row_reader.cc row_spool.cc
          sparse_parsers.cc table_header.cc table_layout.cc table_parser.cc table_sample.cc
          text_parsers.cc word_lists.cc
  DEPS beliefnet_proto absl::flat_hash_map absl::flat_hash_set absl::int128 absl::statusor
       absl::strings)
target_link_libraries(beliefnet_formats PRIVATE ZLIB::ZLIB simdjson::simdjson
                      ${BELIEFNET_ZSTD_LIBRARY} beliefnet_libcsv)
target_include_directories(beliefnet_formats SYSTEM PRIVATE ${BELIEFNET_FAST_FLOAT_INCLUDE})
target_compile_definitions(beliefnet_formats PRIVATE ZLIB_CONST)
# These two hold the loops over sparse entries.
set_source_files_properties(row_builder.cc sparse_parsers.cc PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
