// Request validation: a model of each kind, or one from a changed spec, gets changed requests.

#include <string>
#include <vector>

#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"
#include "tests/server/test_models.h"

namespace beliefnet::server {
namespace {

std::vector<std::string> SavedSamples() {
  std::vector<std::string> samples;
  for (const SampleModel& sample : SampleModels()) {
    const auto state = ModelState::Create(sample.creation, kFuzzLimits, nullptr).value();
    for (uint64_t index = 0; index < sample.batches; ++index) {
      state->Train(TestBatch(index)).value();
    }
    samples.push_back(state->Save());
  }
  return samples;
}

absl::StatusOr<std::unique_ptr<ModelState>> SomeModel(ByteReader& input) {
  static const std::vector<SampleModel> samples = SampleModels();
  static const std::vector<std::string> saved = SavedSamples();
  const size_t choice = input.Read<uint8_t>() % (2 * samples.size());
  if (choice < samples.size()) return ModelState::Load(saved[choice], nullptr).value();
  v1::CreateModelRequest creation = samples[choice - samples.size()].creation;
  creation.mutable_spec()->set_warm_up_rows(2);
  Mutate(input, creation);
  return ModelState::Create(creation, kFuzzLimits, nullptr);
}

void Fuzz(ByteReader input) {
  const auto state = SomeModel(input);
  if (!state.ok()) return;
  for (int request = 0; request < 6 && input.remaining() > 0; ++request) {
    Exercise(input.Read<uint8_t>() % kRequestKinds, input, **state);
  }
  CheckRoundTrip(**state);
}

}  // namespace
}  // namespace beliefnet::server

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  beliefnet::server::Fuzz(beliefnet::ByteReader({data, size}));
  return 0;
}
