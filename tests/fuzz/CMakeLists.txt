
# One source makes a fuzzer for each reader of users' files. Ordinary builds compile it once.
set(readers unnamed)
if(BELIEFNET_SANITIZE MATCHES "fuzzer-no-link")
  list(APPEND readers svmlight uci mm ldac vw mallet csv tsv matrix baskets jsonl text graph words)
endif()
foreach(reader IN LISTS readers)
  beliefnet_fuzzer(${reader}_fuzzer SOURCES formats_fuzzer.cc DEPS beliefnet_formats)
  target_compile_definitions(${reader}_fuzzer PRIVATE READER="${reader}")
endforeach()

beliefnet_library(beliefnet_fuzz_requests
  SOURCES exercise.cc mutate.cc
  DEPS beliefnet_server_hosting beliefnet_test_models)
beliefnet_fuzzer(request_fuzzer SOURCES request_fuzzer.cc DEPS beliefnet_fuzz_requests)
beliefnet_fuzzer(model_file_fuzzer SOURCES model_file_fuzzer.cc DEPS beliefnet_fuzz_requests)
