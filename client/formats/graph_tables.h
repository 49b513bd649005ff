#ifndef BELIEFNET_CLIENT_FORMATS_GRAPH_TABLES_H_
#define BELIEFNET_CLIENT_FORMATS_GRAPH_TABLES_H_

#include <optional>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "beliefnet/v1/graph.pb.h"

namespace beliefnet::formats {

// Decides the value columns: `leak` and `probability`, or `bias` and `weight`.
enum class Family { kNoisyOr, kSbn };

struct GraphTables {
  v1::Graph graph;
  // The family whose value columns the tables have, if they have any. The caller must not give
  // the values to a model of the other one.
  std::optional<Family> family;
};

// Whether tables make a new model, or name the nodes of one that exists.
enum class GraphUse { kCreate, kEdit };

// Reads nodes.csv and edges.csv; either path may be empty. Columns are found by name, in any order
// and letter case. A table with the value columns of both families gives those of `preferred`.
// Names are tidied, except in a row with quotes. In a new model, an edge may not bring in a name
// that differs from another only in letter case. Cycles, repeats and unknown names are left for the
// server to find.
absl::StatusOr<GraphTables> ReadGraphTables(const std::string& nodes_path,
                                            const std::string& edges_path,
                                            Family preferred = Family::kNoisyOr,
                                            GraphUse use = GraphUse::kCreate);

// Writes the two tables at full precision: the headers once, then each part of the graph. `locked`
// adds that column, which only a graph with a locked value needs.
void WriteGraphHeaders(Family family, bool locked, std::ostream& nodes, std::ostream& edges);
void WriteGraphPart(const v1::Graph& part, bool locked, std::ostream& nodes, std::ostream& edges);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_GRAPH_TABLES_H_
