# Defines beliefnet_libcsv. Debian packages libcsv and conda-forge does not, so where it is not
# installed its one source file is fetched. FETCHCONTENT_SOURCE_DIR_LIBCSV names a local copy.
find_library(BELIEFNET_CSV_LIBRARY csv)
find_file(BELIEFNET_CSV_HEADER csv.h)
if(BELIEFNET_CSV_LIBRARY AND BELIEFNET_CSV_HEADER AND NOT FETCHCONTENT_SOURCE_DIR_LIBCSV)
  # A copy, so that a build in an environment of its own does not see all of /usr/include.
  configure_file(${BELIEFNET_CSV_HEADER} libcsv/csv.h COPYONLY)
  add_library(beliefnet_libcsv INTERFACE)
  target_include_directories(beliefnet_libcsv SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/libcsv)
  target_link_libraries(beliefnet_libcsv INTERFACE ${BELIEFNET_CSV_LIBRARY})
else()
  include(FetchContent)
  FetchContent_Declare(libcsv GIT_REPOSITORY https://github.com/rgamble/libcsv.git
                       GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5)
  FetchContent_MakeAvailable(libcsv)
  add_library(beliefnet_libcsv STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
  target_include_directories(beliefnet_libcsv SYSTEM PUBLIC ${libcsv_SOURCE_DIR})
endif()
