#include "core/sbn/map_tasks.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/kernels/denormals.h"
#include "core/sbn/flip_tables.h"

namespace beliefnet::sbn {
namespace {

// A recognition network may have very many inputs, so its pieces grow and not their number.
size_t InputsPerPiece(const Parameters& parameters, size_t map) {
  if (map <= parameters.depth()) return FlipTable::kBlock;
  return kernels::Padded(parameters.map(map).rows() / 32);
}

}  // namespace

size_t CountPieces(const Parameters& parameters, size_t map) {
  const size_t size = InputsPerPiece(parameters, map);
  return std::max<size_t>(1, (parameters.map(map).rows() - 1 + size - 1) / size);
}

void ForEachMapTask(const Parameters& parameters, const WorkContext& work,
                    absl::FunctionRef<void(const MapTask&)> body) {
  std::vector<MapTask> tasks;
  for (size_t map = 0; map < parameters.num_maps(); ++map) {
    const size_t size = InputsPerPiece(parameters, map);
    const size_t inputs = parameters.map(map).rows() - 1;
    for (size_t piece = 0; piece < CountPieces(parameters, map); ++piece) {
      tasks.push_back({map, piece, piece * size, std::min(inputs, (piece + 1) * size)});
    }
  }
  std::vector<std::atomic<bool>> taken(tasks.size());
  const size_t threads = work.threads();
  work.ParallelFor(threads, [&](size_t /*task*/, int worker) {
    const kernels::FlushDenormals flush;
    const auto run = [&](size_t index) {
      if (!taken[index] && !taken[index].exchange(true)) body(tasks[index]);
    };
    // A thread's own pieces first, and then from the far end those that others have yet to reach.
    for (size_t index = worker; index < tasks.size(); index += threads) run(index);
    for (size_t index = tasks.size(); index-- > 0;) run(index);
  });
}

}  // namespace beliefnet::sbn
