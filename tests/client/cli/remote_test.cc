// The command line with --server, against the real server binary.

#include "tests/client/cli/shell.h"
#include "tests/eventually.h"
#include "tests/status_matchers.h"
#include "tests/system/server_process.h"

namespace beliefnet::cli {
namespace {

using testing::HasSubstr;

class RemoteTest : public ShellTest {
 protected:
  void SetUp() override {
    ASSERT_OK(server_.Start({"--threads", "1"}));
    remote_ = "beliefnet --server " + server_.address() + " ";
    Write("train.txt", Corpus(300, 1).Text());
  }

  nlohmann::json RowsSeen() { return Json(remote_ + "show m").at("rows_seen"); }

  ServerProcess server_;
  std::string remote_;
};

TEST_F(RemoteTest, AServerLearnsWhatAFileDoesAndModelsMoveBetweenThem) {
  Out(remote_ + "train m train.txt --epochs 12; beliefnet train local.bnet train.txt --epochs 12");
  const std::string topics = Out("beliefnet topics local.bnet --csv");
  EXPECT_EQ(Out(remote_ + "topics m --csv"), topics);
  Out(remote_ + "download m --to copy.bnet");
  EXPECT_EQ(Out("beliefnet topics copy.bnet --csv"), topics);
  EXPECT_TRUE(Fails(remote_ + "upload m local.bnet", 4, "exists"));
  Out(remote_ + "upload other local.bnet && " + remote_ + "delete m");
  EXPECT_EQ(Out(remote_ + "list --csv | cut -d, -f1"), "name\nother\n");
  EXPECT_TRUE(Fails(remote_ + "topics m", 3, "m"));
}

TEST_F(RemoteTest, PinsRollsBackAndPauses) {
  const std::string train = remote_ + "train m train.txt --epochs 1";
  Out(train);
  const std::string version = Json(remote_ + "checkpoint m").at("version").dump();
  EXPECT_EQ(JsonLines(remote_ + "checkpoints m").back().at("version").dump(), version);
  const std::string pinned = Out(remote_ + "topics m --csv");
  Out(remote_ + "pin m && " + train);
  EXPECT_EQ(Out(remote_ + "topics m --csv"), pinned);
  Out(remote_ + "pin m --release");
  EXPECT_NE(Out(remote_ + "topics m --csv"), pinned);
  Out(remote_ + "rollback m --version " + version);
  EXPECT_EQ(RowsSeen(), 300);
  EXPECT_TRUE(Fails(remote_ + "set m --pause && " + train, 4, "paused"));
  Out(remote_ + "set m --resume && " + train);
}

TEST_F(RemoteTest, UnderAPinTrainingMeetsTheNewestNodesAndQueriesThePinnedOnes) {
  CreateClinic();
  Write("rash.csv", "name,role\nrash,observed\n");
  Out(remote_ + "upload m clinic.bnet && " + remote_ + "pin m && " + remote_ +
      "edit m --nodes rash.csv");
  const nlohmann::json model = Json(remote_ + "show m --json");
  EXPECT_EQ(model.at("feature_count"), 4);
  EXPECT_EQ(model.at("pinned").at("feature_count"), 3);
  Write("old.csv", "fever,cough,sneeze\n1,1,0\n");
  EXPECT_TRUE(Fails(remote_ + "train m old.csv", 2, "no column for the model's feature \"rash\""));
  EXPECT_EQ(Run(remote_ + "infer m old.csv").code, 0);
  Write("foreign.text", "high temperature\n");
  EXPECT_TRUE(Fails(remote_ + "train m foreign.text", 2, "none of its words is a feature"));
  Write("new.text", "rash\n");
  EXPECT_EQ(Run(remote_ + "train m new.text").code, 0);
}

TEST_F(RemoteTest, ManualUpdatesAndStatisticsTakeSteps) {
  Out(remote_ + "train m train.txt --epochs 1 && " + remote_ +
      "train m train.txt --manual-updates");
  EXPECT_EQ(Json(remote_ + "update m").at("rows"), 300);
  Out(remote_ + "statistics m train.txt --to a.stats");
  Out(remote_ + "statistics m train.txt --first-row 300 --add a.stats --to b.stats");
  EXPECT_THAT(Out(remote_ + "apply m b.stats"), HasSubstr("600 rows"));
  EXPECT_EQ(Run(remote_ + "apply m b.stats").code, 4);
}

TEST_F(RemoteTest, ASlowStreamCanBeAskedLongBeforeItsWarmUpIsFull) {
  Job job(folder_, "exec " + remote_ + "train m - --format text --stream");
  job.Feed(Corpus(250, 2).Text());
  EXPECT_TRUE(Eventually([&] {
    job.Feed(Corpus(1, 3).Text());
    return Run(remote_ + "topics m").code == 0;
  }));
  EXPECT_LT(RowsSeen(), 1000);
  EXPECT_EQ(job.CloseAndWait().code, 0);
}

TEST_F(RemoteTest, AStreamOutlivesTheServerAndCountsEachRowOnce) {
  Job job(folder_, "exec " + remote_ + "train m - --format text --stream");
  job.Feed(Corpus(100, 2).Text());
  ASSERT_TRUE(Eventually([&] {
    return Run(remote_ + "show m --json").out.find("\"rows_seen\":100") != std::string::npos;
  }));
  server_.Kill();
  EXPECT_TRUE(Fails(remote_ + "show m", 5, server_.address()));
  job.Feed(Corpus(50, 3).Text());
  ASSERT_TRUE(
      Eventually([&] { return job.Output().err.find("reconnecting") != std::string::npos; }));
  ASSERT_OK(server_.Start({"--threads", "1"}));
  EXPECT_EQ(job.CloseAndWait().code, 0);
  EXPECT_EQ(RowsSeen(), 150);
}

}  // namespace
}  // namespace beliefnet::cli
