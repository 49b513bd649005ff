#include "server/storage/model_file.h"

#include "absl/strings/str_cat.h"
#include "core/base/byte_codec.h"
#include "core/base/checksum.h"

namespace beliefnet::server {
namespace {

// As in PNG, the high bit and the line ending show a file that was copied as text.
constexpr std::string_view kMagic = "\211BLFNT\r\n";
constexpr size_t kHeaderBytes = kMagic.size() + sizeof(uint32_t) + sizeof(uint64_t);
constexpr size_t kEnvelopeBytes = kHeaderBytes + sizeof(uint64_t);

template <StoredNumber T>
void AppendNumber(T value, std::string& bytes) {
  ByteWriter number;
  number.Write(value);
  bytes += number.bytes();
}

}  // namespace

std::string EncodeModelFile(std::string_view payload) {
  std::string file;
  file.reserve(kEnvelopeBytes + payload.size());
  file.append(kMagic);
  AppendNumber<uint32_t>(kFormatVersion, file);
  AppendNumber<uint64_t>(payload.size(), file);
  file.append(payload);
  AppendNumber<uint64_t>(Checksum(file), file);
  return file;
}

absl::StatusOr<std::string_view> DecodeModelFile(std::string_view file) {
  if (file.empty()) return absl::DataLossError("the model file is empty");
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) {
    return absl::InvalidArgumentError("this is not a beliefnet model file");
  }
  if (file.size() < kEnvelopeBytes) return absl::DataLossError("the model file is truncated");
  ByteReader header(file.substr(kMagic.size()));
  const auto format = header.Read<uint32_t>();
  const auto length = header.Read<uint64_t>();
  const size_t found = file.size() - kEnvelopeBytes;
  if (length != found) {
    return absl::DataLossError(
        absl::StrCat("the model file is ", length > found ? "truncated or damaged" : "damaged",
                     ": it declares ", length, " bytes of state and holds ", found));
  }
  const std::string_view covered = file.substr(0, kHeaderBytes + length);
  if (ByteReader(file.substr(covered.size())).Read<uint64_t>() != Checksum(covered)) {
    return absl::DataLossError("the model file is damaged: its checksum does not match");
  }
  if (format != kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the model file has format ", format, ", and this release reads format ", kFormatVersion));
  }
  return covered.substr(kHeaderBytes);
}

}  // namespace beliefnet::server
