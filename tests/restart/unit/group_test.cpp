// What ranks agree on. Threads are the ranks here; store/mpi.test has real
// ones.

#include "restart/copies/places.h"
#include "scratch.h"

#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <thread>

namespace {

class Network {
public:
  explicit Network(int ranks) : ranks(ranks) {}

  int reduce(int64_t *values, int count) {
    std::unique_lock lock(mutex);
    offers.push_back(values);
    if (int(offers.size()) < ranks) {
      changed.wait(lock, [this, own = round] { return round != own; });
      return 0;
    }
    for (int64_t *offer : offers)
      for (int index = 0; index < count; ++index)
        values[index] = std::min(values[index], offer[index]);
    offers.pop_back();
    for (int64_t *offer : std::exchange(offers, {}))
      std::copy_n(values, count, offer);
    ++round;
    changed.notify_all();
    return 0;
  }

  /// Like MPI for a large message, this returns only once that is received.
  int exchange(int rank, int to, std::string_view out, int from, void *in,
               size_t size) {
    std::unique_lock lock(mutex);
    if (to >= 0)
      mail[{rank, to}] = out;
    changed.notify_all();
    if (from >= 0) {
      changed.wait(lock, [&] { return mail.count({from, rank}); });
      std::string_view message = mail.extract({from, rank}).mapped();
      EXPECT_EQ(message.size(), size);
      message.copy(static_cast<char *>(in), size);
      changed.notify_all();
    }
    changed.wait(lock, [&] { return !mail.count({rank, to}); });
    return 0;
  }

private:
  std::map<std::pair<int, int>, std::string_view> mail;
  int ranks, round = 0;
  std::vector<int64_t *> offers;
  std::mutex mutex;
  std::condition_variable changed;
};

struct Rank {
  int index;
  Network *network;
  ckpt_store *store = nullptr;
  int64_t value = -1;

  int save(int64_t version) {
    value = 100 * version + index;
    return ckpt_save(store, version);
  }
};

class Group : public Scratch {
protected:
  void runJob(int size, const std::function<void(Rank &)> &body) {
    Network network(size);
    auto reduce = [](void *rank, int64_t *values, int count) {
      return static_cast<Rank *>(rank)->network->reduce(values, count);
    };
    auto exchange = [](void *context, int to, const void *out, size_t outSize,
                       int from, void *in, size_t inSize) {
      auto *rank = static_cast<Rank *>(context);
      return rank->network->exchange(rank->index, to,
                                     {static_cast<const char *>(out), outSize},
                                     from, in, inSize);
    };
    std::vector<std::thread> threads(size);
    for (int index = 0; index < size; ++index)
      threads[index] = std::thread([&, index] {
        Rank rank = {index, &network};
        ckpt_network link = {
            {index, size, &rank, reduce, nullptr}, exchange, true};
        fs::path path =
            nodes.empty() ? directory : top / nodes.substr(index, 1);
        rank.store = canExchange ? ckpt_open_network(path.c_str(), &link)
                                 : ckpt_open_group(path.c_str(), &link.group);
        if (rank.store && flushes)
          EXPECT_EQ(
              ckpt_set_flush_directory(rank.store, (top / "shared").c_str()),
              CKPT_OK);
        if (rank.store)
          ckpt_protect(rank.store, "value", &rank.value, 1, CKPT_INT64);
        body(rank);
        EXPECT_EQ(ckpt_close(rank.store), CKPT_OK);
      });
    for (std::thread &thread : threads)
      thread.join();
  }

  void saveTwo() {
    runJob(3, [](Rank &rank) {
      EXPECT_EQ(ckpt_restore(rank.store, nullptr), CKPT_NONE);
      EXPECT_EQ(rank.save(1), CKPT_OK);
      EXPECT_EQ(rank.save(2), CKPT_OK);
    });
  }

  /// Returns the warnings.
  std::string expectVersion(int64_t expected) {
    return warningsOf([&] {
      runJob(3, [&](Rank &rank) {
        int64_t version = 0;
        ASSERT_OK(ckpt_restore(rank.store, &version));
        EXPECT_EQ(version, expected);
        EXPECT_EQ(rank.value, 100 * expected + rank.index);
      });
    });
  }

  void expectRefusal(int size, int code, const char *reason) {
    runJob(size, [&](Rank &rank) {
      EXPECT_FAILS(ckpt_restore(rank.store, nullptr), code, reason);
      EXPECT_EQ(rank.value, -1);
    });
  }

  /// A letter for the node of each rank, or empty if all share one directory.
  std::string nodes;
  bool canExchange = true, flushes = false;
};

TEST_F(Group, AllFallBackWhenOneMust) {
  saveTwo();
  EXPECT_EQ(expectVersion(2), "");
  flipByte(directory / "rank-1/000002_v2.ckpt", 64);
  EXPECT_HAS(expectVersion(1), "fell back to version 1: rank 1: ");
  fs::remove(directory / "rank-1/000002_v2.ckpt");
  EXPECT_HAS(expectVersion(1), "rank-1' has no file of save 2");
  flipByte(directory / "rank-2/000001_v1.ckpt", 64);
  expectRefusal(3, CKPT_ERROR_DAMAGED, "no version is intact");
}

TEST_F(Group, AVersionCountsOnceAnyRankHasCommittedIt) {
  auto uncommit = [&](const std::string &rank) {
    fs::rename(directory / rank / "000002_v2.ckpt",
               directory / rank / "000002_v2.tmp");
  };
  saveTwo();
  uncommit("rank-0");
  uncommit("rank-2");
  EXPECT_EQ(expectVersion(2), "");

  // It also counts if all have finished it, as they may an asynchronous save.
  for (bool isWhole : {true, false}) {
    for (const char *rank : {"rank-0", "rank-1", "rank-2"})
      uncommit(rank);
    if (!isWhole)
      flipByte(directory / "rank-1/000002_v2.tmp", 64);
    EXPECT_EQ(expectVersion(isWhole ? 2 : 1), "");
  }
}

TEST_F(Group, ALostDirectoryIsNotAFreshStart) {
  saveTwo();
  fs::remove_all(directory / "rank-0");
  expectRefusal(3, CKPT_ERROR_DAMAGED, "rank-0' has no file");
}

TEST_F(Group, FilesOfTwoJobsAreNotMixed) {
  saveTwo();
  std::string stale = readFile(directory / "rank-1/000002_v2.ckpt");
  fs::remove_all(directory);
  saveTwo();
  writeFile(directory / "rank-1/000002_v2.ckpt", stale);
  EXPECT_HAS(expectVersion(1), "come from different jobs");
}

TEST_F(Group, AnotherNumberOfRanksIsRefused) {
  saveTwo();
  expectRefusal(2, CKPT_ERROR_MISMATCH, "rank 0 of 3, but this is rank 0 of 2");
  expectRefusal(4, CKPT_ERROR_MISMATCH, "rank 0 of 3, but this is rank 0 of 4");
  EXPECT_FAILS(ckpt_open(directory.c_str()), nullptr, "ckpt_open_mpi");
  EXPECT_EQ(expectVersion(2), "");
}

TEST_F(Group, ALoneProcesssStoreIsRefused) {
  start(1);
  save(1);
  close();
  runJob(2, [](Rank &rank) {
    EXPECT_FAILS(rank.store, nullptr, "belongs to one process");
  });
}

TEST_F(Group, OneRanksMistakeFailsAllAndHangsNone) {
  saveTwo();
  runJob(3, [](Rank &rank) {
    bool isOdd = rank.index == 1;
    EXPECT_FAILS(ckpt_save(rank.store, 3 + isOdd), CKPT_ERROR_USAGE,
                 "different versions, from 3 to 4");
    EXPECT_FAILS(
        ckpt_query(rank.store, isOdd ? nullptr : "value", nullptr, nullptr),
        CKPT_ERROR_USAGE, "rank 1: the name is null");
    if (isOdd)
      ckpt_protect(rank.store, "value", &rank.value, 1, CKPT_DOUBLE);
    EXPECT_FAILS(ckpt_restore(rank.store, nullptr), CKPT_ERROR_MISMATCH,
                 "rank 1: 'value' has type double");
    EXPECT_EQ(rank.value, -1);
  });
}

TEST_F(Group, ASaveThatOneRankCannotWriteCountsOnNone) {
  saveTwo();
  runJob(3, [&](Rank &rank) {
    if (rank.index == 2)
      writeFile(directory / "rank-2/000003_v3.tmp", "in the way");
    EXPECT_FAILS(rank.save(3), CKPT_ERROR_SYSTEM, "rank 2: cannot open");
  });
  EXPECT_EQ(expectVersion(2), "");
}

TEST_F(Group, ClosingCommitsAnAsynchronousSave) {
  runJob(3, [](Rank &rank) {
    rank.value = 500 + rank.index;
    EXPECT_EQ(ckpt_save_async(rank.store, 5), CKPT_OK);
    rank.value = 0;
  });
  EXPECT_EQ(expectVersion(5), "");
}

TEST_F(Group, AQueryFailsOnAllIfOneLacksTheVariable) {
  runJob(3, [](Rank &rank) {
    if (rank.index != 1)
      ckpt_protect(rank.store, "some", &rank.value, 1, CKPT_INT64);
    EXPECT_EQ(rank.save(1), CKPT_OK);
    size_t count = 7;
    EXPECT_FAILS(ckpt_query(rank.store, "some", &count, nullptr),
                 CKPT_ERROR_MISMATCH, "rank 1: 'some' is missing");
    EXPECT_EQ(count, 7u);
  });
}

TEST_F(Group, DifferentCallsFailAllAndHangNone) {
  for (auto *odd : {ckpt_save_async, ckpt_reject, ckpt_restore_version})
    runJob(3, [&](Rank &rank) {
      EXPECT_FAILS((rank.index == 1 ? odd : ckpt_save)(rank.store, 1),
                   CKPT_ERROR_USAGE, "different calls");
    });
}

TEST_F(Group, ARankWithNoSaveToFinishClosesWithoutTheOthers) {
  std::promise<void> closed;
  runJob(2, [&](Rank &rank) {
    EXPECT_EQ(rank.save(1), CKPT_OK);
    if (rank.index == 0) {
      EXPECT_EQ(ckpt_close(std::exchange(rank.store, nullptr)), CKPT_OK);
      closed.set_value();
    } else {
      EXPECT_EQ(closed.get_future().wait_for(std::chrono::seconds(10)),
                std::future_status::ready);
    }
  });
}

TEST_F(Group, AllFollowTheRankForWhichASaveIsDue) {
  runJob(3, [](Rank &rank) {
    ckpt_set_option(rank.store, CKPT_OPTION_EVERY, 4 - rank.index);
    EXPECT_EQ(ckpt_due(rank.store), CKPT_DUE_NOTHING);
    EXPECT_EQ(ckpt_due(rank.store), CKPT_DUE_SAVE);
  });
}

TEST_F(Group, FilesFollowRanksToOtherNodes) {
  nodes = "AAB";
  saveTwo();
  for (const char *next : {"BAA", "ABC", "CBA"}) {
    nodes = next;
    EXPECT_EQ(expectVersion(2), "");
  }
  EXPECT_FALSE(fs::exists(top / "A/rank-0"));
  flipByte(top / "C/rank-0/000002_v2.ckpt", 64);
  EXPECT_HAS(expectVersion(1), "fell back");
}

TEST_F(Group, FilesThatCannotFollowAreAnError) {
  nodes = "ABC";
  saveTwo();
  canExchange = false;
  nodes = "BCA";
  expectRefusal(3, CKPT_ERROR_MISMATCH, "are on the node of rank 2");
  canExchange = true;
  nodes = "CD";
  expectRefusal(2, CKPT_ERROR_MISMATCH, "has only 2 ranks");
  nodes = "ABC";
  EXPECT_EQ(expectVersion(2), "");
}

TEST_F(Group, PartnersOutlastAnyOneNodeAgainAndAgain) {
  setEnvironment("CKPT_PARTNER", "1");
  nodes = "AAB";
  saveTwo();
  // No job saves, so each has to make the lost copies again.
  for (auto [lost, next] :
       {std::pair("A", "CBC"), {"B", "CDD"}, {"C", "EDF"}}) {
    fs::remove_all(top / lost);
    nodes = next;
    EXPECT_HAS(expectVersion(2), "version 2 was recovered from a copy");
  }
  runJob(3, [](Rank &rank) { EXPECT_EQ(rank.save(3), CKPT_OK); });
  size_t copies = 0;
  for (const fs::path &path : fs::recursive_directory_iterator(top))
    copies += path.filename().string().rfind("copy-", 0) == 0;
  EXPECT_EQ(copies, 3u);
  fs::remove_all(top / "D");
  fs::remove_all(top / "E");
  expectRefusal(3, CKPT_ERROR_DAMAGED, "no version is intact");
}

TEST_F(Group, ACopyMendsDamageUnlessItIsDamagedToo) {
  setEnvironment("CKPT_PARTNER", "1");
  nodes = "ABC";
  saveTwo();
  flipByte(top / "A/rank-0/000002_v2.ckpt", 64);
  EXPECT_HAS(expectVersion(2), "recovered from a copy: rank 0: ");
  flipByte(top / "A/rank-0/000002_v2.ckpt", 64);
  flipByte(top / "B/copy-0/000002_v2.ckpt", 64);
  EXPECT_HAS(expectVersion(1), "fell back to version 1");
}

TEST_F(Group, ASaveWithoutItsCopyCountsOnNone) {
  setEnvironment("CKPT_PARTNER", "1");
  nodes = "ABC";
  saveTwo();
  fs::create_directory(top / "B/copy-0/incoming");
  runJob(3, [](Rank &rank) {
    EXPECT_FAILS(rank.save(3), CKPT_ERROR_SYSTEM, "rank 1: cannot open");
  });
  EXPECT_EQ(expectVersion(2), "");
}

TEST_F(Group, AFlushOutlastsEveryNode) {
  flushes = true;
  nodes = "ABC";
  saveTwo();
  nodes = "DDE";
  EXPECT_HAS(expectVersion(2), "recovered from a copy");
  // The old nodes come back, but the flush has a newer version.
  runJob(3, [](Rank &rank) { EXPECT_EQ(rank.save(3), CKPT_OK); });
  nodes = "ABC";
  EXPECT_HAS(expectVersion(3), "recovered from a copy");
}

TEST_F(Group, NoCopyBringsBackARejectedVersion) {
  setEnvironment("CKPT_PARTNER", "1");
  flushes = true;
  nodes = "ABC";
  runJob(3, [](Rank &rank) {
    for (int64_t version : {1, 2}) {
      EXPECT_EQ(rank.save(version), CKPT_OK);
      EXPECT_EQ(ckpt_wait(rank.store), CKPT_OK);
    }
    EXPECT_EQ(ckpt_reject(rank.store, 2), CKPT_OK);
  });
  for (const char *home : {"A/rank-0", "B/rank-1", "C/rank-2"})
    fs::remove_all(top / home);
  EXPECT_HAS(expectVersion(1), "version 1 was recovered");
  flushes = false;
  fs::remove_all(top / "B/rank-1");
  EXPECT_HAS(expectVersion(1), "version 1 was recovered");
}

TEST_F(Group, OneRanksRejectionHoldsForAll) {
  saveTwo();
  fs::rename(directory / "rank-1/000002_v2.ckpt",
             directory / "rank-1/000002_v2.rejected");
  EXPECT_EQ(expectVersion(1), "");
}

TEST(Partners, AreOnOtherNodesAndEvenlyLoaded) {
  for (std::string_view layout :
       {"AABB", "ABAB", "ABCABCA", "AAAAAB", "BAAAC", "ABBCCC", "AAA"}) {
    ckpt::restart::Vector<int64_t> domains;
    for (char node : layout)
      domains.push(node);
    auto holders = pairAcross(domains);
    size_t largest = 0;
    for (char node : layout)
      largest = std::max<size_t>(
          largest, std::count(layout.begin(), layout.end(), node));
    size_t others = layout.size() - largest;
    for (size_t rank = 0; rank < layout.size(); ++rank) {
      EXPECT_NE(size_t(holders[rank]), rank);
      EXPECT_EQ(layout[holders[rank]] == layout[rank], others == 0) << layout;
      EXPECT_LE(size_t(std::count(holders.begin(), holders.end(), rank)),
                others ? (largest + others - 1) / others : 1)
          << layout;
    }
  }
}

} // namespace
