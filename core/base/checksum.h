#ifndef BELIEFNET_CORE_BASE_CHECKSUM_H_
#define BELIEFNET_CORE_BASE_CHECKSUM_H_

#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace beliefnet {

// XXH3, whose values are the same in every release and on every machine.
inline uint64_t Checksum(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_CHECKSUM_H_
