// Feeds bytes to one reader of client/formats, which the macro READER names: a value of --format,
// "unnamed" for a file whose format must be found out, "graph" or "words". The first byte chooses
// the options.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "beliefnet/rows.h"
#include "client/formats/graph_tables.h"
#include "client/formats/row_reader.h"
#include "client/formats/word_lists.h"

namespace beliefnet::formats {
namespace {

constexpr std::string_view kReader = READER;

void Require(bool condition) {
  if (!condition) std::abort();
}

// The path of a file in memory that holds `content` until the next call.
std::string FileWith(std::string_view content) {
  static const int file = memfd_create("input", 0);
  Require(ftruncate(file, 0) == 0);
  Require(pwrite(file, content.data(), content.size(), 0) == static_cast<ssize_t>(content.size()));
  return "/proc/self/fd/" + std::to_string(file);
}

InputOptions OptionsOf(uint8_t bits) {
  InputOptions options = {.skip_bad_rows = (bits & 1) != 0, .with_ids = true};
  if (kReader != "unnamed") options.format = kReader;
  if (bits & 2) options.index_base = 0;
  if (bits & 4) options.features = 5;
  if (bits & 8) options.header = (bits & 2) != 0;
  if (bits & 16) options.text_columns = {bits & 4 ? "2" : "text"};
  if (bits & 32) options.id_column = bits & 4 ? "id" : "1";
  if (bits & 64) {
    // Any other format refuses these at once.
    if (kReader == "mm" || kReader == "uci") options.transpose = true;
    if (kReader == "matrix") options.label_columns = {bits & 4 ? "2" : "label"};
    if (bits & 2) options.item_case = bits & 1 ? LetterCase::kKeep : LetterCase::kIgnore;
    options.known_names = [] { return std::vector<std::string>{"a", "Milk", "w^a", "class"}; };
  }
  if (bits & 128) options.separator = "space";
  return options;
}

// What a server demands of a batch.
void CheckBatch(const v1::Rows& rows, const FeatureInfo& features) {
  const int count = client::RowCount(rows);
  Require(rows.ids_size() == count && (rows.evidence().empty() || rows.evidence_size() == count));
  Require(v1::Rows().ParseFromString(rows.SerializeAsString()));  // Fails on invalid UTF-8.
  const auto check_counts = [](const auto& counts, int entries) {
    Require(counts.empty() || counts.size() == entries);
    for (const float value : counts) Require(std::isfinite(value) && value >= 0);
  };
  for (const v1::TokenRow& row : rows.tokens().rows())
    check_counts(row.counts(), row.tokens_size());
  if (!rows.has_sparse()) return;
  const v1::SparseRows& sparse = rows.sparse();
  Require(std::is_sorted(sparse.row_starts().begin(), sparse.row_starts().end()));
  Require(static_cast<int>(sparse.row_starts(count)) == sparse.feature_ids_size());
  for (const uint32_t id : sparse.feature_ids()) Require(id < features.count);
  check_counts(sparse.counts(), sparse.feature_ids_size());
}

void ReadRows(const std::string& path, const InputOptions& options) {
  const auto reader = RowReader::Open({path}, options);
  Require(reader.ok());
  // A few bytes may declare millions of empty rows, which teach nothing more.
  v1::Rows rows;
  for (int batch = 0; batch < 200 && (*reader)->Read(7, rows).value_or(false); ++batch) {
    CheckBatch(rows, (*reader)->features());
  }
}

// Whatever is read must survive being written and read again.
void ReadGraph(const std::string& path, bool as_nodes) {
  const auto read = [=](const std::string& file) {
    return as_nodes ? ReadGraphTables(file, "") : ReadGraphTables("", file);
  };
  const absl::StatusOr<GraphTables> tables = read(path);
  if (!tables.ok()) return;
  std::ostringstream nodes, edges;
  WriteGraphHeaders(tables->family.value_or(Family::kSbn), /*locked=*/true, nodes, edges);
  WriteGraphPart(tables->graph, /*locked=*/true, nodes, edges);
  const absl::StatusOr<GraphTables> again = read(FileWith((as_nodes ? nodes : edges).str()));
  Require(again.ok() && again->graph.SerializeAsString() == tables->graph.SerializeAsString());
}

void Fuzz(uint8_t bits, std::string_view content) {
  // A few bytes of zstd can be millions of blank lines, on which a fuzzer then spends all its time.
  // All readers share the decompressor, so one target is enough for it.
  const bool is_zstd = content.starts_with("\x28\xB5\x2F\xFD") || content.starts_with("P*M\x18");
  if (is_zstd && kReader != "unnamed") return;
  const std::string path = FileWith(content);
  if (kReader == "graph") {
    ReadGraph(path, bits & 1);
  } else if (kReader == "words") {
    const absl::StatusOr<FeatureInfo> features = FeaturesOfOptions({.vocab = path});
    if (features.ok()) {  // Respelling must not make two names one.
      Require(std::set(features->names.begin(), features->names.end()).size() == features->count);
    }
    ReadStopWords(path).IgnoreError();
    ReadSeedTopics(path).IgnoreError();
  } else {
    ReadRows(path, OptionsOf(bits));
  }
}

}  // namespace
}  // namespace beliefnet::formats

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0)
    beliefnet::formats::Fuzz(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
