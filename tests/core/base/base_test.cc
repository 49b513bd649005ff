#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <thread>
#include <vector>

#include "core/base/byte_codec.h"
#include "core/base/random.h"
#include "core/base/thread_pool.h"
#include "core/cycle.h"
#include "tests/status_matchers.h"

namespace beliefnet {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(ThreadPoolTest, RunsEachTaskOnceForConcurrentAndNestedCallers) {
  ThreadPool pool(3);
  const auto caller = [&] {
    for (size_t tasks = 0; tasks < 60; ++tasks) {
      std::vector<int> runs(3 * tasks);
      std::vector<std::atomic<int>> users(pool.threads());
      pool.ParallelFor(tasks, [&](size_t task, int worker) {
        EXPECT_EQ(++users.at(worker), 1);
        pool.ParallelFor(3, [&](size_t inner, int) { ++runs[3 * task + inner]; });
        --users[worker];
      });
      EXPECT_THAT(runs, Each(1));
    }
  };
  std::thread other(caller);
  caller();
  other.join();
}

TEST(ThreadPoolTest, HelpersTakePart) {
  ThreadPool pool(2);
  std::atomic<int> started = 0;
  std::vector<int> workers(2);
  // Neither task can end until both have begun.
  pool.ParallelFor(2, [&](size_t task, int worker) {
    workers[task] = worker;
    ++started;
    while (started < 2) std::this_thread::yield();
  });
  EXPECT_THAT(workers, testing::UnorderedElementsAre(0, 1));
}

TEST(ThreadPoolTest, ASparedHelperTakesNoTask) {
  for (const int threads : {2, 3}) {
    ThreadPool pool(threads, [] { return true; });
    pool.ParallelFor(2000, [&](size_t, int worker) {
      std::this_thread::yield();
      EXPECT_LT(worker, threads - 1);
    });
  }
}

TEST(RandomTest, NeighbouringStreamsHaveTheRightMomentsAndNoCorrelation) {
  constexpr int kDraws = 40'000;
  double uniform = 0, square = 0, product = 0;
  for (int i = 0; i < kDraws; ++i) {
    Random a(StreamKey(7, i, 0)), b(StreamKey(7, i, 1));
    const double x = a.Normal();
    square += x * x / kDraws;
    product += x * b.Normal() / kDraws;
    uniform += a.Uniform() / kDraws;
  }
  EXPECT_NEAR(uniform, 0.5, 0.006);
  EXPECT_NEAR(square, 1, 0.03);
  EXPECT_NEAR(product, 0, 0.02);
  EXPECT_NE(StreamKey(1, 2, 3), StreamKey(1, 3, 2));
}

TEST(ByteCodecTest, ReadsWhatWasWrittenAndRefusesEveryTruncation) {
  ByteWriter out;
  out.Write<uint32_t>(0x01020304);
  out.WriteArray(std::vector<float>{1.5f, -2});
  out.WriteArray(std::string("hi"));
  EXPECT_EQ(out.bytes().substr(0, 4), "\x04\x03\x02\x01");

  ByteReader whole(out.bytes());
  EXPECT_EQ(whole.Read<uint32_t>(), 0x01020304u);
  EXPECT_THAT(whole.ReadArray<float>(), ElementsAre(1.5f, -2));
  EXPECT_EQ(whole.ReadString(), "hi");
  EXPECT_OK(whole.status());

  for (size_t size = 0; size < out.bytes().size(); ++size) {
    ByteReader in(std::string_view(out.bytes()).substr(0, size));
    in.Read<uint32_t>();
    in.ReadArray<float>();
    in.ReadString();
    EXPECT_TRUE(FailsWith(in.status(), absl::StatusCode::kDataLoss, "ends too early"));
  }
}

TEST(ByteCodecTest, AHugeLengthAllocatesNothing) {
  ByteWriter out;
  out.Write<uint64_t>(uint64_t{1} << 62);
  ByteReader in(out.bytes());
  EXPECT_THAT(in.ReadArray<double>(), IsEmpty());
  EXPECT_FALSE(in.ok());
}

// The oracle is the transitive closure.
TEST(FindCycleTest, AgreesWithReachabilityOnRandomGraphs) {
  constexpr CauseId kCauses = 7;
  int cyclic_graphs = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(StreamKey(seed));
    std::vector<Network::Edge> edges;
    bool edge[kCauses][kCauses] = {}, reach[kCauses][kCauses] = {};
    for (int i = 0; i < 6; ++i) {
      const auto from = static_cast<CauseId>(random.Below(kCauses));
      const auto to = static_cast<CauseId>(random.Below(kCauses));
      edges.push_back({from, NodeId::Cause(to)});
      edges.push_back({to, NodeId::Feature(from)});
      edge[from][to] = reach[from][to] = true;
    }
    bool cyclic = false;
    for (CauseId via = 0; via < kCauses; ++via) {
      for (auto& from : reach) {
        for (CauseId to = 0; to < kCauses; ++to) from[to] |= from[via] && reach[via][to];
      }
      cyclic |= reach[via][via];
    }
    const std::vector<CauseId> cycle = FindCycle(kCauses, edges);
    ASSERT_EQ(!cycle.empty(), cyclic) << seed;
    for (size_t i = 0; i < cycle.size(); ++i) {
      EXPECT_TRUE(edge[cycle[i]][cycle[(i + 1) % cycle.size()]]);
    }
    cyclic_graphs += cyclic ? 1 : 0;
  }
  EXPECT_GT(cyclic_graphs, 50);
  EXPECT_LT(cyclic_graphs, 280);
}

}  // namespace
}  // namespace beliefnet
