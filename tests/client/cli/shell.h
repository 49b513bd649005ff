#ifndef BELIEFNET_TESTS_CLIENT_CLI_SHELL_H_
#define BELIEFNET_TESTS_CLIENT_CLI_SHELL_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/scratch_dir.h"

namespace beliefnet::cli {

struct Result {
  int code = 0;
  std::string out;
  std::string err;
};

// A shell command whose standard input is a pipe that stays open.
class Job {
 public:
  Job(const ScratchDir& folder, const std::string& command);
  ~Job();

  void Feed(const std::string& text) const;
  void Signal(int signal) const;
  // Waits for the end without, or after, closing the pipe.
  Result Wait();
  Result CloseAndWait();
  // What it has written so far.
  Result Output() const;

 private:
  ScratchDir output_;
  pid_t pid_ = 0;
  int input_ = -1;
};

// Runs the real binary as a user does: from a shell, in a folder of the test's own.
class ShellTest : public testing::Test {
 protected:
  Result Run(const std::string& command) { return Job(folder_, command).CloseAndWait(); }
  // The output of a command that must succeed.
  std::string Out(const std::string& command);
  nlohmann::json Json(const std::string& command);
  std::vector<nlohmann::json> JsonLines(const std::string& command);
  testing::AssertionResult Fails(const std::string& command, int code, const std::string& message);

  void Write(const std::string& name, const std::string& contents) {
    folder_.Write(name, contents);
  }
  std::string Read(const std::string& name) const;
  // Makes clinic.bnet from edges.csv and nodes.csv: flu -> fever, cough; cold -> cough, sneeze.
  void CreateClinic();

  ScratchDir folder_;
};

// Rows that each mix one or two of four planted topics. A topic is six consecutive words.
struct Corpus {
  static constexpr int kWords = 24;
  static std::string Word(int id);

  Corpus(int count, int seed);
  std::string Text() const;
  std::string Svmlight() const;
  static std::string Vocabulary();

  // Ascending word ids, counted from 0; never empty.
  std::vector<std::vector<int>> rows;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_TESTS_CLIENT_CLI_SHELL_H_
