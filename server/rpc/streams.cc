#include "server/rpc/streams.h"

#include <google/protobuf/unknown_field_set.h>

#include "absl/strings/str_cat.h"

namespace beliefnet::server {
namespace {

// In the range that protobuf keeps for itself, so no real field has it.
constexpr int kMarkNumber = 19'999;

}  // namespace

void MarkUnread(google::protobuf::Message& request) {
  google::protobuf::UnknownFieldSet* fields =
      request.GetReflection()->MutableUnknownFields(&request);
  fields->Clear();
  fields->AddVarint(kMarkNumber, 0);
}

absl::Status WhyReadFailed(const grpc::ServerContextBase& context,
                           const google::protobuf::Message& request) {
  if (context.IsCancelled()) return absl::CancelledError("the call was cancelled");
  const auto& fields = request.GetReflection()->GetUnknownFields(request);
  if (!fields.empty() && fields.field(0).number() == kMarkNumber) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a request is not a valid ", request.GetDescriptor()->name(),
                   ": its encoding is wrong, or a string in it is not UTF-8"));
}

absl::Status CheckUploadSize(const char* what, uint64_t bytes, uint64_t limit) {
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(what, " is larger than the limit of ", limit, " bytes"));
}

absl::Status CheckModelFileSize(uint64_t bytes, const ModelLimits& limits) {
  return CheckUploadSize("the model file", bytes, limits.model_bytes + limits.warm_up_bytes);
}

}  // namespace beliefnet::server
