// Times reading a file, and a shuffled pass over its rows. Prints the best of five runs.
//
//   reader_bench FILE [FORMAT [SPOOL_MEMORY_MIB]]

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "client/formats/row_reader.h"
#include "client/formats/row_spool.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

constexpr int kRuns = 5;
constexpr size_t kBatchRows = 1024;

// Reads `source` to its end, into `spool` if there is one.
template <typename Source>
absl::Status Drain(Source& source, RowSpool* spool) {
  for (v1::Rows rows;;) {
    ASSIGN_OR_RETURN(const bool more, source.Read(kBatchRows, rows));
    if (!more) return absl::OkStatus();
    if (spool != nullptr) RETURN_IF_ERROR(spool->Add(rows));
  }
}

template <typename Job>
absl::Status PrintBest(const char* name, uint64_t rows, Job job) {
  auto best = std::chrono::duration<double>::max();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(job());
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%s %.4f s, %.0f rows/s\n", name, best.count(), rows / best.count());
  return absl::OkStatus();
}

absl::Status Run(const std::string& path, const InputOptions& input, const SpoolOptions& options) {
  const auto read = [&](RowSpool* spool) -> absl::Status {
    ASSIGN_OR_RETURN(const auto reader, RowReader::Open({path}, input));
    return Drain(*reader, spool);
  };
  const std::unique_ptr<RowSpool> spool = RowSpool::Create(options);
  RETURN_IF_ERROR(read(spool.get()));
  const uint64_t rows = spool->training_rows();
  RETURN_IF_ERROR(PrintBest("read", rows, [&] { return read(nullptr); }));
  return PrintBest("pass", rows, [&] { return Drain(*spool->TrainingPass(0), nullptr); });
}

}  // namespace
}  // namespace beliefnet::formats

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    std::fputs("usage: reader_bench FILE [FORMAT [SPOOL_MEMORY_MIB]]\n", stderr);
    return 2;
  }
  beliefnet::formats::SpoolOptions spool;
  if (argc > 3) spool.memory_bytes = std::strtoull(argv[3], nullptr, 10) << 20;
  const absl::Status status =
      beliefnet::formats::Run(argv[1], {.format = argc > 2 ? argv[2] : ""}, spool);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
