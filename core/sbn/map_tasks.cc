#include "core/sbn/map_tasks.h"

#include <algorithm>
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
  const size_t threads = work.threads();
  std::vector<MapTask> tasks;
  for (size_t map = 0; map < parameters.num_maps(); ++map) {
    const size_t size = InputsPerPiece(parameters, map);
    const size_t inputs = parameters.map(map).rows() - 1;
    const size_t pieces = CountPieces(parameters, map);
    for (size_t turn = 0; turn < pieces; ++turn) {
      // The pool deals tasks out in turn. Each thread is to get a run of adjacent pieces, because a
      // core's prefetcher reads past the end of a piece and would take lines from their writer.
      const size_t run = turn % threads;
      const size_t piece =
          run * (pieces / threads) + std::min(run, pieces % threads) + turn / threads;
      tasks.push_back({map, piece, piece * size, std::min(inputs, (piece + 1) * size)});
    }
  }
  work.ParallelFor(tasks.size(), [&](size_t task, int /*worker*/) {
    const kernels::FlushDenormals flush;
    body(tasks[task]);
  });
}

}  // namespace beliefnet::sbn
