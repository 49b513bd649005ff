// The model file, and what lies past its checksum: a state that loads must answer and learn.

#include "server/storage/model_file.h"
#include "tests/fuzz/exercise.h"

namespace beliefnet::server {
namespace {

void Fuzz(std::string_view file) {
  constexpr size_t kHeaderBytes = 20;
  constexpr size_t kChecksumBytes = 8;
  DecodeModelFile(file).IgnoreError();
  if (file.size() < kHeaderBytes + kChecksumBytes) return;
  const auto state = ModelState::Load(
      file.substr(kHeaderBytes, file.size() - kHeaderBytes - kChecksumBytes), nullptr);
  if (!state.ok() || (*state)->Describe().size_bytes() > kFuzzLimits.model_bytes) return;
  (*state)->set_limits(kFuzzLimits);
  // The checksum is of no other use here, so it chooses the requests.
  ByteReader choices(file.substr(file.size() - kChecksumBytes));
  for (int request = 0; request < 4; ++request) {
    const int kind = choices.Read<uint8_t>() % kRequestKinds;
    const char form = choices.Read<char>();
    ByteReader input({&form, 1});
    Exercise(kind, input, **state);
  }
  CheckRoundTrip(**state);
}

}  // namespace
}  // namespace beliefnet::server

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  beliefnet::server::Fuzz({data, size});
  return 0;
}
