#include <csignal>
#include <filesystem>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/client/cli/shell.h"
#include "tests/eventually.h"

namespace beliefnet::cli {
namespace {

using testing::HasSubstr;

class TrainTest : public ShellTest {
 protected:
  TrainTest() {
    Write("train.txt", corpus_.Text());
    Write("train.svm", corpus_.Svmlight());
    Write("test.txt", Corpus(200, 2).Text());
  }

  nlohmann::json Model() { return Json("beliefnet show m.bnet"); }
  bool Saved() const { return std::filesystem::exists(folder_ / "m.bnet"); }

  // How far the test rows score above a model of frequencies.
  double Gain() {
    const nlohmann::json score = Json("beliefnet evaluate m.bnet test.txt --effort 20");
    return score.at("log_likelihood").get<double>() -
           score.at("baseline_log_likelihood").get<double>();
  }

  const Corpus corpus_{400, 1};
};

TEST_F(TrainTest, AFolderNeedsNoOptionsAndGivesThePlantedTopics) {
  Out("mkdir tickets && split -l 1 --additional-suffix=.txt train.txt tickets/");
  Out("beliefnet train m.bnet tickets");
  std::set<std::string> topics;
  const nlohmann::json described = Json("beliefnet topics m.bnet --top 4");
  for (const auto& cause : described.at("causes")) {
    std::set<std::string> stems;
    for (const auto& feature : cause.at("top_features")) {
      stems.insert(feature.at("name").get<std::string>().substr(0, 4));
    }
    if (stems.size() == 1) topics.insert(*stems.begin());
  }
  EXPECT_THAT(topics, testing::ElementsAre("disk", "logi", "netw", "prin"));
  EXPECT_GT(Gain(), 3);
}

TEST_F(TrainTest, TheSeedDecidesTheFileAtAnyThreadCount) {
  for (const std::string kind : {"noisy-or", "sbn"}) {
    const std::string options = " --epochs 12 --layers 6 --kind " + kind;
    Out("rm -f *.bnet; beliefnet train a.bnet train.txt --threads 1" + options);
    Out("beliefnet train b.bnet train.txt --threads 3" + options);
    Out("cat train.txt | beliefnet train piped.bnet - --format text" + options);
    Out("beliefnet train c.bnet train.txt --seed 1" + options);
    EXPECT_TRUE(Read("a.bnet") == Read("b.bnet"));
    EXPECT_TRUE(Read("a.bnet") == Read("piped.bnet"));
    EXPECT_FALSE(Read("a.bnet") == Read("c.bnet"));
  }
}

TEST_F(TrainTest, EpochsCountExactlyAndAModelContinues) {
  Out("beliefnet train m.bnet train.svm --likelihood softmax --layers 4 --epochs 0");
  EXPECT_EQ(Model().at("feature_count"), Corpus::kWords);
  EXPECT_EQ(Model().at("rows_seen"), 0);
  Out("beliefnet train m.bnet train.svm --likelihood softmax --layers 4 --epochs 3");
  Out("beliefnet train m.bnet train.svm --epochs 2 --half-life 5000");
  const nlohmann::json model = Model();
  EXPECT_EQ(model.at("rows_seen"), 5 * 400);
  EXPECT_EQ(model.at("settings").at("half_life_rows"), 5000);
}

TEST_F(TrainTest, ABudgetInSecondsEndsAndLeavesAModelThatAnswers) {
  Out("beliefnet train m.bnet train.txt --seconds 0.05");
  EXPECT_EQ(Model().at("state"), "ready");
}

TEST_F(TrainTest, AGenerousBudgetDoesNotEndInOverfitting) {
  // Independent coins, of which a large model without a prior can only learn the accidents.
  std::mt19937 random(1);
  for (const std::string name : {"coins.txt", "test.txt"}) {
    std::string text;
    for (int row = 0; row < 300; ++row, text += '\n') {
      for (int word = 0; word < 100; ++word) {
        if (random() % 3 == 0) absl::StrAppend(&text, "w", word, " ");
      }
    }
    Write(name, text);
  }
  const std::string train =
      "beliefnet train m.bnet coins.txt --layers 32 --set sbn.prior=none --epochs 150";
  Out(train + " --no-early-stop");
  const double overfitted = Gain();
  const nlohmann::json outcome = Json("rm m.bnet; " + train);
  EXPECT_EQ(outcome.at("stopped_early"), true);
  EXPECT_EQ(outcome.at("model").at("rows_seen"), outcome.at("trained_rows"));
  EXPECT_GT(Gain(), overfitted);
}

TEST_F(TrainTest, OptionsThatContradictTheModelChangeNothing) {
  Out("beliefnet train m.bnet train.svm --kind sbn --layers 4 --epochs 1");
  const std::string before = Read("m.bnet");
  const std::string train = "beliefnet train m.bnet train.svm --epochs 1 ";
  EXPECT_TRUE(Fails(train + "--kind noisy-or", 2, "this one is sbn"));
  EXPECT_TRUE(Fails(train + "--layers 5", 2, "layers[0]: 4 -> 5"));
  EXPECT_TRUE(Fails(train + "--likelihood softmax", 2, "likelihood"));
  EXPECT_TRUE(Fails(train + "--features 30", 2, "was created with 24"));
  EXPECT_TRUE(Read("m.bnet") == before);
  Out(train + "--likelihood bernoulli --layers 4");
  EXPECT_TRUE(
      Fails("beliefnet train n.bnet train.svm --kind noisy-or --likelihood softmax", 2, "sbn"));
}

TEST_F(TrainTest, SetReachesAnyField) {
  Out("beliefnet create m.bnet --set sbn.m_step=Polya-Gamma --set sbn.prior=PRIOR_LAPLACE "
      "--set sbn.prior_strength=1e-3 --set tokenizer.keep_case=true --set layers=3,2 "
      "--set settings.step_rows=50");
  const nlohmann::json model = Model();
  const nlohmann::json& spec = model.at("spec");
  EXPECT_EQ(spec.at("sbn").at("m_step"), "polya_gamma");
  EXPECT_EQ(spec.at("sbn").at("prior"), "laplace");
  EXPECT_EQ(spec.at("sbn").at("prior_strength"), 0.001);
  EXPECT_EQ(spec.at("tokenizer").at("keep_case"), true);
  EXPECT_EQ(spec.at("layers").dump(), "[3,2]");
  EXPECT_EQ(model.at("settings").at("step_rows"), 50);
  EXPECT_TRUE(Fails("beliefnet create n.bnet --set sbn.step=adam", 2, "m_step"));
  EXPECT_TRUE(Fails("beliefnet create n.bnet --set sbn.m_step=newton", 2, "polya_gamma"));
  EXPECT_TRUE(Fails("beliefnet create n.bnet --layers 3,-1", 2, "--layers"));
}

TEST_F(TrainTest, SeedWordsAndStopWordsComeFromFiles) {
  Write("seeds.txt", "storage: diska diskb\n");
  Write("stop.txt", "logina\n");
  Out("beliefnet train m.bnet train.txt --epochs 5 --seed-words seeds.txt --stop-words stop.txt");
  EXPECT_THAT(Out("beliefnet topics m.bnet | grep storage"), HasSubstr("diska"));
  EXPECT_EQ(Out("beliefnet tokenize --model m.bnet --text 'LoginA LoginB'"), "loginb\n");
}

TEST_F(TrainTest, FullBatchTakesOneStepForEachPass) {
  Out("beliefnet train m.bnet train.svm --kind sbn --layers 4 --full-batch --epochs 3");
  EXPECT_EQ(Model().at("updates"), 3);
  Out("beliefnet train m.bnet train.svm --epochs 1");
  EXPECT_GT(Model().at("updates"), 3);
  EXPECT_THAT(Run("beliefnet train m.bnet train.svm --manual-updates").err,
              HasSubstr("takes the step with 400 rows"));
}

TEST_F(TrainTest, BadInputLeavesNoModelAndNeverOverwritesAnotherFile) {
  Write("bad.svm", "0 1:1\n0 x:y\n");
  Write("empty.txt", "");
  EXPECT_TRUE(Fails("beliefnet train m.bnet bad.svm", 2, "bad.svm:2"));
  EXPECT_TRUE(Fails("beliefnet train m.bnet empty.txt", 2, "no rows"));
  EXPECT_TRUE(Fails("beliefnet train m.bnet absent.txt", 3, "absent.txt"));
  EXPECT_TRUE(Fails("beliefnet train m.bnet", 2, "INPUT"));
  EXPECT_TRUE(Fails("beliefnet train no-folder/m.bnet train.txt", 8, "cannot write"));
  EXPECT_FALSE(Saved());
  EXPECT_NE(Run("beliefnet train train.txt test.txt").code, 0);
  EXPECT_EQ(Read("train.txt"), corpus_.Text());
}

TEST_F(TrainTest, ASourceThatGrowsIsLearnedOnce) {
  Out("head -100 train.txt > log.txt; beliefnet train m.bnet log.txt --source log");
  const nlohmann::json second = Json("beliefnet train m.bnet train.txt --source log");
  EXPECT_EQ(second.at("skipped_rows"), 100);
  EXPECT_EQ(second.at("model").at("rows_seen"), 400);
  EXPECT_EQ(Out("beliefnet offsets m.bnet --csv"), "source,offset\nlog,399\n");
}

TEST_F(TrainTest, AnEndlessPipeIsSavedAsItGoesAndCtrlCKeepsTheRest) {
  Job job(folder_, "exec beliefnet train m.bnet - --format text --save-every 0.1");
  job.Feed(corpus_.Text());
  ASSERT_TRUE(Eventually([&] { return Saved(); }));
  EXPECT_EQ(Model().at("rows_seen"), 400);
  job.Signal(SIGINT);
  EXPECT_EQ(job.Wait().code, 130);
  EXPECT_EQ(Model().at("state"), "ready");
}

TEST_F(TrainTest, ASlowPipeThatEndsIsTrainedAsWellAsAFile) {
  Job job(folder_, "exec beliefnet train m.bnet - --format text --save-every 0.1");
  job.Feed(Corpus(20, 3).Text());
  ASSERT_TRUE(Eventually([&] { return Saved(); }));
  job.Feed(corpus_.Text());
  EXPECT_EQ(job.CloseAndWait().code, 0);
  EXPECT_GT(Model().at("rows_seen"), 3 * 420);
  EXPECT_GT(Gain(), 3);
}

TEST_F(TrainTest, CommandsOnOneFileTakeTurnsAndLoseNothing) {
  Job first(folder_, "exec beliefnet train m.bnet - --format text --epochs 1 --save-every 0.1");
  first.Feed(corpus_.Text());
  ASSERT_TRUE(Eventually([&] { return Saved(); }));
  Job second(folder_, "exec beliefnet train m.bnet test.txt --epochs 1");
  ASSERT_TRUE(Eventually([&] { return second.Output().err.starts_with("Waiting"); }));
  EXPECT_EQ(first.CloseAndWait().code, 0);
  EXPECT_EQ(second.Wait().code, 0);
  EXPECT_EQ(Model().at("rows_seen"), 600);
  EXPECT_THAT(Out("ls -A"), testing::Not(HasSubstr("lock")));
}

TEST_F(TrainTest, CtrlCInALongRunKeepsTheWork) {
  Job job(folder_,
          "exec beliefnet train m.bnet train.txt --seconds 1000 --no-early-stop --save-every 0.1");
  ASSERT_TRUE(Eventually([&] { return Saved(); }));
  job.Signal(SIGINT);
  const Result result = job.Wait();
  EXPECT_EQ(result.code, 130);
  EXPECT_THAT(result.err, HasSubstr("Interrupted"));
  EXPECT_GT(Gain(), 0);
}

TEST_F(TrainTest, AStreamKeepsTheRowsBeforeABadLine) {
  Write("bad.svm", corpus_.Svmlight() + "0 x:y\n");
  EXPECT_TRUE(Fails("beliefnet train m.bnet bad.svm --stream --features 24", 2, "bad.svm:401"));
  EXPECT_EQ(Model().at("rows_seen"), 400);
}

TEST_F(TrainTest, ScoreFirstPrintsAScoreForEachRow) {
  Out("beliefnet train m.bnet train.txt --epochs 2");
  EXPECT_EQ(Out("beliefnet train m.bnet test.txt --score-first | grep -c '^[0-9]*,-'"), "200\n");
}

}  // namespace
}  // namespace beliefnet::cli
