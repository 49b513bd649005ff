#include "core/sbn/statistics.h"

#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/sbn/matrix_codec.h"
#include "core/sbn/observation.h"

namespace beliefnet::sbn {
namespace {

// Far above any real sum, and far enough below overflow that sums of sums stay finite.
constexpr float kMaxSum = 1e28;

void AddMatrix(const Matrix& from, Matrix& to) {
  to.Grow(from.rows(), from.columns());
  for (size_t row = 0; row < from.rows(); ++row) {
    std::transform(from[row], from[row] + from.columns(), to[row], to[row], std::plus<>());
  }
}

bool HasShape(const Matrix& matrix, size_t rows, size_t columns) {
  return matrix.rows() == rows && matrix.columns() == columns;
}

size_t CurvatureRows(const Recipe& recipe, const Parameters& parameters, size_t map) {
  const bool wanted = recipe.m_step == MStep::kPolyaGamma && map <= parameters.depth();
  return wanted ? PairIndex(0, parameters.map(map).rows()) : 0;
}

}  // namespace

void SampleSums::Add(const Statistics& other) {
  const auto& more = static_cast<const SampleSums&>(other);
  if (more.num_rows == 0) return;
  if (num_rows == 0) {
    maps = more.maps;
  } else {
    for (size_t map = 0; map < maps.size(); ++map) {
      AddMatrix(more.maps[map].gradient, maps[map].gradient);
      AddMatrix(more.maps[map].inputs, maps[map].inputs);
      AddMatrix(more.maps[map].curvature, maps[map].curvature);
    }
  }
  num_rows += more.num_rows;
  score_sum += more.score_sum;
  token_sum += more.token_sum;
  signal_sum += more.signal_sum;
  signal_square_sum += more.signal_square_sum;
  CountSamples(more.num_samples, more.samples);
}

void SampleSums::CountSamples(uint64_t count, const RowBatch& kept) {
  num_samples += count;
  if (samples.size() + kept.size() != num_samples || num_samples > kMaxKeptSamples) {
    return samples.Clear();
  }
  for (size_t sample = 0; sample < kept.size(); ++sample) samples.Add(kept[sample]);
}

void SampleSums::Clear() {
  num_rows = num_samples = 0;
  score_sum = token_sum = signal_sum = signal_square_sum = 0;
  samples.Clear();
}

bool SampleSums::Conforms(const Recipe& recipe, const Parameters& parameters) const {
  if (maps.size() != parameters.num_maps()) return false;
  for (size_t map = 0; map < maps.size(); ++map) {
    const Matrix& shape = parameters.map(map);
    if (!HasShape(maps[map].gradient, shape.rows(), shape.columns()) ||
        !HasShape(maps[map].inputs, 1, shape.rows() - 1) ||
        !HasShape(maps[map].curvature, CurvatureRows(recipe, parameters, map), shape.columns())) {
      return false;
    }
  }
  return true;
}

void SampleSums::Conform(const Recipe& recipe, const Parameters& parameters) {
  // An edit may have added a layer, which renumbers the maps.
  if (maps.size() != parameters.num_maps()) maps.assign(parameters.num_maps(), {});
  for (size_t map = 0; map < maps.size(); ++map) {
    const Matrix& shape = parameters.map(map);
    maps[map].gradient.Grow(shape.rows(), shape.columns());
    maps[map].inputs.Grow(1, shape.rows() - 1);
    maps[map].curvature.Grow(CurvatureRows(recipe, parameters, map), shape.columns());
  }
}

void SampleSums::Save(ByteWriter& out) const {
  out.Write(num_rows);
  if (num_rows == 0) return;
  out.Write(num_samples);
  for (const double sum : {score_sum, token_sum, signal_sum, signal_square_sum}) out.Write(sum);
  for (const Map& map : maps) {
    WriteMatrix(map.gradient, out);
    WriteMatrix(map.inputs, out);
    WriteMatrix(map.curvature, out);
  }
  samples.Save(out);
}

absl::StatusOr<std::unique_ptr<SampleSums>> SampleSums::Load(const Recipe& recipe,
                                                             const Parameters& parameters,
                                                             ByteReader& in) {
  auto sums = std::make_unique<SampleSums>();
  sums->num_rows = in.Read<uint64_t>();
  if (!in.ok()) return in.status();
  if (sums->num_rows == 0) return sums;

  sums->num_samples = in.Read<uint64_t>();
  for (double* sum :
       {&sums->score_sum, &sums->token_sum, &sums->signal_sum, &sums->signal_square_sum}) {
    *sum = in.Read<double>();
    in.Require(std::abs(*sum) < 1e100, "the statistics' sums");
  }
  in.Require(sums->num_rows < uint64_t{1} << 48 &&
                 sums->num_samples == sums->num_rows * recipe.samples && sums->token_sum >= 0 &&
                 sums->signal_square_sum >= 0,
             "the statistics' counts");
  for (size_t map = 0; map < parameters.num_maps(); ++map) {
    const Matrix& shape = parameters.map(map);
    sums->maps.push_back(
        {ReadMatrix(in, shape.rows(), shape.columns(), kMaxSum),
         ReadMatrix(in, 1, shape.rows() - 1, 2 * kMaxInput * sums->num_samples),
         ReadMatrix(in, CurvatureRows(recipe, parameters, map), shape.columns(), kMaxSum)});
  }
  if (!in.ok()) return in.status();
  ASSIGN_OR_RETURN(sums->samples,
                   RowBatch::Load(in, parameters.num_features(), parameters.places.size()));
  if (!in.Require(sums->samples.empty() || sums->samples.size() == sums->num_samples,
                  "the kept samples")) {
    return in.status();
  }
  return sums;
}

}  // namespace beliefnet::sbn
