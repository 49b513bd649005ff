foreach(route package source)
  add_test(NAME install.${route}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR} ${route})
  set_tests_properties(install.${route} PROPERTIES LABELS install TIMEOUT 1200)
endforeach()
