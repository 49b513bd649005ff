
# One source makes a fuzzer for each reader of users' files. Ordinary builds compile it once.
set(readers unnamed)
if(BELIEFNET_SANITIZE MATCHES "fuzzer-no-link")
  list(APPEND readers svmlight uci mm ldac vw mallet csv tsv matrix baskets jsonl text graph words)
endif()
foreach(reader IN LISTS readers)
  beliefnet_fuzzer(${reader}_fuzzer SOURCES formats_fuzzer.cc DEPS beliefnet_formats)
  target_compile_definitions(${reader}_fuzzer PRIVATE READER="${reader}")
endforeach()
