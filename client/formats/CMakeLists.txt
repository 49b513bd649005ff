find_package(ICU REQUIRED COMPONENTS uc)
find_package(simdjson CONFIG REQUIRED)
# The others have no CMake package that is the same everywhere.
find_library(BELIEFNET_ISAL_LIBRARY isal REQUIRED)
find_library(BELIEFNET_ZSTD_LIBRARY zstd REQUIRED)
find_path(BELIEFNET_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_library(BELIEFNET_CSV_LIBRARY csv)
find_file(BELIEFNET_CSV_HEADER csv.h)
if(NOT BELIEFNET_CSV_LIBRARY OR NOT BELIEFNET_CSV_HEADER)
  message(FATAL_ERROR "libcsv is missing. conda-forge does not have it: install it with the "
                      "system's package manager (libcsv-dev on Debian and Ubuntu).")
endif()
# A copy, so that a build in a conda environment does not see the rest of /usr/include.
configure_file(${BELIEFNET_CSV_HEADER} libcsv/csv.h COPYONLY)

beliefnet_library(beliefnet_formats
  SOURCES basket_checks.cc basket_header.cc bucket_store.cc byte_source.cc coordinate_parsers.cc
          csv_cell.cc csv_splitter.cc errors.cc fields.cc file_reader.cc format.cc graph_tables.cc
          input_files.cc json_parser.cc line_reader.cc matrix_columns.cc row_builder.cc
          row_reader.cc row_spool.cc sparse_parsers.cc spellings.cc table_columns.cc table_header.cc
          table_layout.cc table_parser.cc table_sample.cc text_parsers.cc word_lists.cc
  DEPS beliefnet::client absl::flat_hash_map absl::flat_hash_set absl::int128 absl::statusor
       absl::strings)
target_link_libraries(beliefnet_formats PRIVATE ICU::uc simdjson::simdjson ${BELIEFNET_ISAL_LIBRARY}
                      ${BELIEFNET_ZSTD_LIBRARY} ${BELIEFNET_CSV_LIBRARY})
target_include_directories(beliefnet_formats SYSTEM PRIVATE ${BELIEFNET_FAST_FLOAT_INCLUDE}
                           ${CMAKE_CURRENT_BINARY_DIR}/libcsv)
# These two hold the loops over sparse entries.
set_source_files_properties(row_builder.cc sparse_parsers.cc PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
