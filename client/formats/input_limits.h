#ifndef BELIEFNET_CLIENT_FORMATS_INPUT_LIMITS_H_
#define BELIEFNET_CLIENT_FORMATS_INPUT_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace beliefnet::formats {

// Input past one of these is refused with RESOURCE_EXHAUSTED and a message that gives the bound.

// A line, a CSV record, or a file that is one row.
inline constexpr size_t kMaxLineBytes = size_t{32} << 20;
// Columns of a table, and words of a stop list or of a seed topic.
inline constexpr size_t kMaxColumns = size_t{1} << 22;
inline constexpr size_t kMaxJsonDepth = 64;
// The name of a Vowpal Wabbit namespace, which is repeated in each of its features.
inline constexpr size_t kMaxNamespaceBytes = 256;
inline constexpr uint64_t kMaxFeatures = 100'000'000;
// What the header of a UCI or Matrix Market file may declare. The bound on empty rows keeps a file
// of a few bytes from standing for hours of work.
inline constexpr uint64_t kMaxDeclaredRows = 4'000'000'000;
inline constexpr uint64_t kMaxDeclaredEntries = 20'000'000'000;
inline constexpr uint64_t kMaxEmptyRows = 10'000'000;

// Not a refusal: memory for the spellings of an endless stream's items, about 200,000 of them.
inline constexpr size_t kMaxSpellingBytes = size_t{64} << 20;

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_INPUT_LIMITS_H_
