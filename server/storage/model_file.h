#ifndef BELIEFNET_SERVER_STORAGE_MODEL_FILE_H_
#define BELIEFNET_SERVER_STORAGE_MODEL_FILE_H_

// The envelope of a model file, as docs/model-file.md specifies it. The payload is the bytes of
// ModelState::Save.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace beliefnet::server {

// Of model files and data directories alike. It rises when any stored layout changes.
inline constexpr uint32_t kFormatVersion = 1;

std::string EncodeModelFile(std::string_view payload);

// The payload, as a view into `file`. Fails with INVALID_ARGUMENT for another kind of file,
// FAILED_PRECONDITION for a later format and DATA_LOSS for a damaged file.
absl::StatusOr<std::string_view> DecodeModelFile(std::string_view file);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_STORAGE_MODEL_FILE_H_
