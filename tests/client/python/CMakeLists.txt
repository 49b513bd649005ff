add_test(NAME python.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${BELIEFNET_PYTHON}
                                     ${PROJECT_BINARY_DIR}/python)
set_tests_properties(python.install PROPERTIES FIXTURES_SETUP python_package LABELS python)
beliefnet_pytest(python.client)
