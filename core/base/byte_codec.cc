#include "core/base/byte_codec.h"

namespace beliefnet {

bool ByteReader::Require(bool condition, std::string_view what) {
  if (!condition && ok()) {
    status_ = absl::DataLossError("stored state is damaged: " + std::string(what));
    rest_ = {};
  }
  return ok();
}

std::string_view ByteReader::Take(uint64_t count, size_t width) {
  if (!Require(count <= rest_.size() / width, "it ends too early")) return {};
  const std::string_view taken = rest_.substr(0, count * width);
  rest_.remove_prefix(taken.size());
  return taken;
}

}  // namespace beliefnet
