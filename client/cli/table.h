#ifndef BELIEFNET_CLIENT_CLI_TABLE_H_
#define BELIEFNET_CLIENT_CLI_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/output.h"

namespace beliefnet::cli {

// Rows of cells on standard output, aligned for people or as CSV.
class Table {
 public:
  // Text, or a number that people see rounded and programs in full.
  class Cell {
   public:
    Cell(std::string text) : text_(std::move(text)) {}  // NOLINT(google-explicit-constructor)
    Cell(const char* text) : text_(text) {}             // NOLINT(google-explicit-constructor)
    static Cell Count(uint64_t count);
    static Cell Real(double value, int decimals) { return {Kind::kReal, value, decimals}; }
    static Cell Probability(float value) { return {Kind::kProbability, value, 4}; }
    // People see a percentage.
    static Cell Share(float value) { return {Kind::kShare, value, 1}; }

    bool is_number() const { return kind_ != Kind::kText; }
    std::string ForPeople() const;
    void AppendCsv(std::string& line) const;

   private:
    enum class Kind { kText, kCount, kReal, kProbability, kShare };
    Cell(Kind kind, double value, int decimals) : kind_(kind), decimals_(decimals), value_(value) {}

    std::string text_;
    Kind kind_ = Kind::kText;
    int decimals_ = 0;
    double value_ = 0;
    uint64_t count_ = 0;
  };

  // `format` is kTable or kCsv. With no columns there is no header.
  Table(OutputFormat format, const std::vector<std::string>& columns);

  void Add(const std::vector<Cell>& row);
  // Prints the rows added since the last call. Columns only ever widen.
  absl::Status Print();

 private:
  struct Column {
    size_t width = 0;
    bool numeric = false;
  };

  void AppendAligned(const std::vector<std::string>& row);

  OutputFormat format_;
  std::string text_;
  // Rows for people wait here until the widths are known.
  std::vector<std::vector<std::string>> rows_;
  std::vector<Column> columns_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_TABLE_H_
