#ifndef BELIEFNET_CLIENT_CLI_COMMAND_LINE_H_
#define BELIEFNET_CLIENT_CLI_COMMAND_LINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace beliefnet::cli {

// Splits at commas and trims spaces. "\," is a comma within an item.
std::vector<std::string> SplitList(const std::string& text);

// Splits NAME=VALUE at its first equals sign, but for one that starts the name.
absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(const std::string& text);

// What to add to the complaint about an unknown `word`: the one of `known` that it is a likely
// misspelling of, or else where `program` lists them.
std::string Advice(const std::string& word, const std::vector<std::string>& known,
                   const std::string& program);

// Each stores an option's text in `value`, or says what was expected. Numbers are finite and not
// negative. A list takes items parted by commas, and grows when its option is repeated.
absl::Status ParseValue(const std::string& text, std::string& value);
absl::Status ParseValue(const std::string& text, uint32_t& value);
absl::Status ParseValue(const std::string& text, uint64_t& value);
absl::Status ParseValue(const std::string& text, double& value);
template <typename T>
absl::Status ParseValue(const std::string& text, std::optional<T>& value) {
  return ParseValue(text, value.emplace());
}
template <typename T>
absl::Status ParseValue(const std::string& text, std::vector<T>& list) {
  absl::Status status;
  for (const std::string& item : SplitList(text)) {
    status.Update(ParseValue(item, list.emplace_back()));
  }
  return status;
}

// The arguments of one subcommand, which declares its options and then calls Parse. This is the
// only user of CLI11, whose header takes longer to compile than a subcommand does.
class CommandLine {
 public:
  using Handler = std::function<absl::Status(const std::string& text)>;

  CommandLine(const std::string& name, const std::string& summary,
              std::vector<std::string> arguments);
  ~CommandLine();

  void Argument(const std::string& name, std::string& value, const std::string& help);
  void Arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                 bool required = true);

  // The heading under which the help lists the options that follow.
  void Heading(const std::string& heading);
  void Flag(const std::string& name, bool& value, const std::string& help);
  void Action(const std::string& name, const std::function<void()>& action,
              const std::string& help);
  // `usage` is the option and what its value is, as in "--top N". The handler takes each use.
  void OptionHandler(const std::string& usage, const Handler& handler, const std::string& help);
  template <typename T>
  void Option(const std::string& usage, T& value, const std::string& help) {
    OptionHandler(
        usage, [&value](const std::string& text) { return ParseValue(text, value); }, help);
  }
  void Require(const std::string& name);

  // Fills the declared values. For --help it prints the help, which ends with `examples`, and
  // exits. Each example is a command line less the program's and the subcommand's names.
  absl::Status Parse(const std::vector<std::string>& examples);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_COMMAND_LINE_H_
