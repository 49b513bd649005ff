find_package(ZLIB REQUIRED)
beliefnet_test(formats_test
  SOURCES graph_tables_test.cc parsers_test.cc row_reader_test.cc row_spool_test.cc
          saved_tables_test.cc scratch_files.cc tables_test.cc
  DEPS beliefnet_formats ZLIB::ZLIB ${BELIEFNET_ZSTD_LIBRARY})
