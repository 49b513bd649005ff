foreach(route package source)
  add_test(NAME install.${route}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR} ${route})
  set_tests_properties(install.${route} PROPERTIES LABELS install TIMEOUT 1200)
endforeach()

# check.sh builds the consumer as a project of its own. This target tells the linter its flags.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/consumer.cc)
target_link_libraries(install_consumer PRIVATE beliefnet::client)
