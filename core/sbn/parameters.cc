#include "core/sbn/parameters.h"

#include <algorithm>
#include <cmath>

#include "core/sbn/matrix_codec.h"

namespace beliefnet::sbn {
namespace {

Matrix ReadMap(ByteReader& in, size_t inputs, size_t outputs, float limit, bool optional = false) {
  Matrix map = ReadMatrix(in, inputs + 1, outputs, limit);
  if (optional && map.empty()) return {};
  in.Require(map.rows() == inputs + 1 && map.columns() == outputs, "the shape of a layer");
  return map;
}

}  // namespace

const Matrix& Parameters::map(size_t index) const {
  if (index <= depth()) return generative[index];
  return index == baseline_map() ? baseline : recognition[index - depth() - 1];
}

Parameters Parameters::OfFeatures(const Recipe& recipe, size_t num_features) {
  Parameters parameters;
  parameters.likelihood = recipe.likelihood;
  parameters.dispersion = recipe.dispersion.value_or(1);
  if (recipe.e_step == EStep::kRecognition) parameters.baseline = Matrix(1, 1);
  parameters.GrowMaps(num_features);
  return parameters;
}

void Parameters::AddCauses(std::span<const uint32_t> layers) {
  RecordPlaces(layers);
  GrowMaps(num_features());
}

void Parameters::GrowFeatures(size_t num_features) { GrowMaps(num_features); }

void Parameters::RecordPlaces(std::span<const uint32_t> layers) {
  for (const uint32_t layer : layers) {
    if (layer >= causes.size()) causes.resize(layer + 1);
    causes[layer].push_back(places.size());
    places.push_back({layer, static_cast<uint32_t>(causes[layer].size() - 1)});
  }
}

void Parameters::GrowMaps(size_t num_features) {
  generative.resize(causes.size());
  roles.resize(causes.size());
  recognition.resize(causes.size() - 1);
  for (size_t layer = 0; layer <= depth(); ++layer) {
    const size_t units = layer == 0 ? num_features : causes[layer].size();
    const size_t parents = layer < depth() ? causes[layer + 1].size() : 0;
    generative[layer].Grow(1 + parents, units);
    if (!roles[layer].empty()) roles[layer].Grow(1 + parents, units);
    if (layer < depth()) recognition[layer].Grow(1 + units, parents);
  }
  if (!baseline.empty()) baseline.Grow(1 + num_features, 1);
}

void Parameters::Save(ByteWriter& out) const {
  out.Write<uint32_t>(num_features());
  std::vector<uint32_t> layers;
  for (const Place place : places) layers.push_back(place.layer);
  out.WriteArray(layers);
  for (const float value : {dispersion, tokens_per_row, signal_mean, signal_variance}) {
    out.Write(value);
  }
  for (size_t layer = 0; layer <= depth(); ++layer) {
    WriteMatrix(generative[layer], out);
    WriteMatrix(roles[layer], out);
    if (layer < depth()) WriteMatrix(recognition[layer], out);
  }
  if (!baseline.empty()) WriteMatrix(baseline, out);
}

absl::StatusOr<Parameters> Parameters::Load(const Recipe& recipe, ByteReader& in) {
  Parameters loaded;
  loaded.likelihood = recipe.likelihood;
  const size_t num_features = in.Read<uint32_t>();
  const std::vector<uint32_t> layers = in.ReadArray<uint32_t>();
  for (float* value :
       {&loaded.dispersion, &loaded.tokens_per_row, &loaded.signal_mean, &loaded.signal_variance}) {
    *value = in.Read<float>();
    in.Require(std::isfinite(*value), "a network's constants");
  }
  in.Require(loaded.dispersion >= 0.001F && loaded.dispersion <= 100 &&
                 loaded.tokens_per_row >= 0 && loaded.signal_variance >= 0,
             "a network's constants");
  const auto in_range = [&](uint32_t layer) { return layer >= 1 && layer <= layers.size(); };
  if (!in.Require(!layers.empty() && std::ranges::all_of(layers, in_range), "the causes' layers")) {
    return in.status();
  }
  loaded.RecordPlaces(layers);

  const size_t depth = loaded.causes.size() - 1;
  for (size_t layer = 0; layer <= depth && in.ok(); ++layer) {
    const size_t units = layer == 0 ? num_features : loaded.causes[layer].size();
    const size_t parents = layer < depth ? loaded.causes[layer + 1].size() : 0;
    in.Require(layer == 0 || units > 0, "the causes' layers");
    loaded.generative.push_back(ReadMap(in, parents, units, kMaxValue));
    loaded.roles.push_back(ReadMap(in, parents, units, 1, /*optional=*/true));
    if (layer < depth) loaded.recognition.push_back(ReadMap(in, units, parents, kMaxValue));
  }
  if (recipe.e_step == EStep::kRecognition) {
    loaded.baseline = ReadMap(in, num_features, 1, kMaxValue);
  }
  if (!in.ok()) return in.status();
  return loaded;
}

}  // namespace beliefnet::sbn
