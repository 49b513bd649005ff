#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/data/vocabulary.h"

namespace beliefnet::cli {
namespace {

template <typename Integer>
absl::Status ParseInteger(const std::string& text, Integer& value) {
  if (absl::SimpleAtoi(text, &value)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a whole number from 0 to ",
                                                 std::numeric_limits<Integer>::max()));
}

}  // namespace

std::vector<std::string> SplitList(const std::string& text) {
  std::vector<std::string> items(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      items.emplace_back();
    } else {
      if (text.compare(i, 2, "\\,") == 0) ++i;
      items.back() += text[i];
    }
  }
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  std::erase(items, "");
  return items;
}

absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(const std::string& text) {
  const size_t equals = text.find('=', 1);
  if (equals == std::string::npos) {
    return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not NAME=VALUE"));
  }
  return std::pair(text.substr(0, equals), text.substr(equals + 1));
}

std::string Advice(const std::string& word, const std::vector<std::string>& known,
                   const std::string& program) {
  // The dashes would make any two short options look alike.
  const absl::string_view dashes = word.starts_with("--") ? "--" : "";
  Vocabulary names;
  for (const std::string& name : known) names.Add(name);
  const auto similar = names.FindSimilar(word.substr(0, word.find('=')).substr(dashes.size()));
  return similar ? absl::StrCat("; did you mean ", dashes, *similar, "?")
                 : absl::StrCat("; see \"", program, " --help\"");
}

absl::Status ParseValue(const std::string& text, std::string& value) {
  value = text;
  return absl::OkStatus();
}

absl::Status ParseValue(const std::string& text, uint32_t& value) {
  return ParseInteger(text, value);
}

absl::Status ParseValue(const std::string& text, uint64_t& value) {
  return ParseInteger(text, value);
}

absl::Status ParseValue(const std::string& text, double& value) {
  if (absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a number of 0 or more"));
}

struct CommandLine::Parser {
  CLI::App app;
  std::vector<std::string> arguments;
  // The first complaint of a handler.
  absl::Status status;
};

CommandLine::CommandLine(const std::string& name, const std::string& summary,
                         std::vector<std::string> arguments)
    : parser_(std::make_unique<Parser>()) {
  parser_->app.name("beliefnet " + name)->description(summary + ".");
  parser_->app.get_formatter()->column_width(30);
  parser_->arguments = std::move(arguments);
}

CommandLine::~CommandLine() = default;

void CommandLine::Argument(const std::string& name, std::string& value, const std::string& help) {
  parser_->app.add_option(name, value, help)->required()->option_text(" ");
}

void CommandLine::Arguments(const std::string& name, std::vector<std::string>& values,
                            const std::string& help, bool required) {
  parser_->app.add_option(name, values, help)->required(required)->option_text(" ");
}

void CommandLine::Heading(const std::string& heading) {
  parser_->app.option_defaults()->group(heading);
}

void CommandLine::Flag(const std::string& name, bool& value, const std::string& help) {
  Action(
      name, [&value] { value = true; }, help);
}

void CommandLine::Action(const std::string& name, const std::function<void()>& action,
                         const std::string& help) {
  parser_->app.add_flag_callback(name, action, help);
}

void CommandLine::OptionHandler(const std::string& usage, const Handler& handler,
                                const std::string& help) {
  const size_t space = usage.find(' ');
  const std::string name = usage.substr(0, space);
  const auto take_each = [this, name, handler](const CLI::results_t& uses) {
    for (const std::string& text : uses) {
      if (const absl::Status status = handler(text); !status.ok()) {
        parser_->status.Update({status.code(), absl::StrCat(name, ": ", status.message())});
      }
    }
    return true;
  };
  parser_->app.add_option(name, take_each, help)->take_all()->option_text(usage.substr(space + 1));
}

void CommandLine::Require(const std::string& name) { parser_->app.get_option(name)->required(); }

absl::Status CommandLine::Parse(const std::vector<std::string>& examples) {
  CLI::App& app = parser_->app;
  // CLI11 takes the arguments from the back.
  std::reverse(parser_->arguments.begin(), parser_->arguments.end());
  try {
    app.parse(parser_->arguments);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help() << "Examples:\n";
    for (const std::string& example : examples) {
      std::cout << "  " << app.get_name() << " " << example << "\n";
    }
    std::exit(EXIT_SUCCESS);
  } catch (const CLI::ParseError& error) {
    std::vector<std::string> options;
    for (const CLI::Option* option : app.get_options()) {
      std::ranges::copy(option->get_lnames(), std::back_inserter(options));
    }
    const std::vector<std::string> unknown = app.remaining();
    const bool is_option =
        !unknown.empty() && unknown.front().starts_with("--") && unknown.front() != "--";
    return absl::InvalidArgumentError(
        absl::StrCat(is_option ? "there is no option " + unknown.front() : error.what(),
                     Advice(is_option ? unknown.front() : "", options, app.get_name())));
  }
  return parser_->status;
}

}  // namespace beliefnet::cli
