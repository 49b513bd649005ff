#include "tests/client/cli/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace beliefnet::cli {
namespace {

std::string Contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

Job::Job(const ScratchDir& folder, const std::string& command) {
  int ends[2];
  EXPECT_EQ(pipe2(ends, O_CLOEXEC), 0);
  const std::string script =
      absl::StrCat("cd '", folder.path(), "'; PATH='" BELIEFNET_BINARY_DIR "':$PATH; exec >'",
                   output_ / "out", "' 2>'", output_ / "err", "'; ", command);
  const char* arguments[] = {"sh", "-c", script.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  EXPECT_EQ(posix_spawnp(&pid_, "sh", &actions, nullptr, const_cast<char**>(arguments), environ),
            0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  input_ = ends[1];
}

Job::~Job() {
  if (pid_ > 0) {
    Signal(SIGKILL);
    Wait();
  }
  if (input_ >= 0) close(input_);
}

void Job::Feed(const std::string& text) const {
  EXPECT_EQ(write(input_, text.data(), text.size()), text.size());
}

void Job::Signal(int signal) const { kill(pid_, signal); }

Result Job::Output() const { return {0, Contents(output_ / "out"), Contents(output_ / "err")}; }

Result Job::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  Result result = Output();
  result.code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return result;
}

Result Job::CloseAndWait() {
  close(std::exchange(input_, -1));
  return Wait();
}

std::string ShellTest::Out(const std::string& command) {
  const Result result = Run(command);
  EXPECT_EQ(result.code, 0) << command << "\n" << result.err;
  return result.out;
}

nlohmann::json ShellTest::Json(const std::string& command) {
  return nlohmann::json::parse(Out(command + " --json"));
}

std::vector<nlohmann::json> ShellTest::JsonLines(const std::string& command) {
  std::istringstream out(Out(command + " --json"));
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(out, line);) lines.push_back(nlohmann::json::parse(line));
  return lines;
}

testing::AssertionResult ShellTest::Fails(const std::string& command, int code,
                                          const std::string& message) {
  const Result result = Run(command);
  if (result.code == code && result.err.find(message) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "exit code " << result.code << ": " << result.err;
}

std::string ShellTest::Read(const std::string& name) const { return Contents(folder_ / name); }

void ShellTest::CreateClinic() {
  Write("nodes.csv",
        "name,role,leak\nfever,observed,0.01\ncough,observed,0.02\nsneeze,observed,0.05\n"
        "flu,hidden,0.1\ncold,hidden,0.2\n");
  Write(
      "edges.csv",
      "parent,child,probability\nflu,fever,0.9\nflu,cough,0.7\ncold,cough,0.5\ncold,sneeze,0.8\n");
  Out("beliefnet train clinic.bnet --edges edges.csv --nodes nodes.csv --epochs 0");
}

std::string Corpus::Word(int id) {
  const char* const kTopics[] = {"disk", "login", "network", "printer"};
  return kTopics[id / 6] + std::string(1, static_cast<char>('a' + id % 6));
}

Corpus::Corpus(int count, int seed) {
  std::mt19937 random(seed);
  while (std::ssize(rows) < count) {
    std::set<int> words;
    for (int topics = 1 + (random() % 4 == 0); topics > 0; --topics) {
      const int first = 6 * static_cast<int>(random() % 4);
      for (int word = first; word < first + 6; ++word) {
        if (random() % 10 < 7) words.insert(word);
      }
    }
    if (!words.empty()) rows.emplace_back(words.begin(), words.end());
  }
}

std::string Corpus::Text() const {
  std::string text;
  for (const std::vector<int>& row : rows) {
    text += absl::StrJoin(row, " ", [](std::string* out, int id) { *out += Word(id); }) + "\n";
  }
  return text;
}

std::string Corpus::Svmlight() const {
  std::string text;
  for (const std::vector<int>& row : rows) {
    text += '0';
    for (const int id : row) absl::StrAppend(&text, " ", id + 1, ":1");
    text += '\n';
  }
  return text;
}

std::string Corpus::Vocabulary() {
  std::string text;
  for (int id = 0; id < kWords; ++id) text += Word(id) + "\n";
  return text;
}

}  // namespace beliefnet::cli
