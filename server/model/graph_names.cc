#include "server/model/graph_names.h"

#include "absl/strings/strip.h"

namespace beliefnet::server {
namespace {

constexpr char kEnding[] = " (cause)";

}  // namespace

std::string GraphName(CauseId cause, const Vocabulary& features, const Vocabulary& causes) {
  std::string name = causes.Name(cause);
  while (features.Find(name) || causes.Find(name).value_or(cause) != cause) name += kEnding;
  return name;
}

std::optional<CauseId> FindCause(absl::string_view name, const Vocabulary& features,
                                 const Vocabulary& causes) {
  if (const std::optional<CauseId> cause = causes.Find(name)) return cause;
  // The bound keeps a long run of endings from taking quadratic time.
  if (name.size() > 2 * Vocabulary::kMaxNameBytes) return std::nullopt;
  for (absl::string_view stem = name; absl::ConsumeSuffix(&stem, kEnding);) {
    const std::optional<CauseId> cause = causes.Find(stem);
    if (cause && GraphName(*cause, features, causes) == name) return cause;
  }
  return std::nullopt;
}

}  // namespace beliefnet::server
