// Choosing and rejecting versions, protected files, and a lone process's flush.

#include "scratch.h"

namespace {

class Choice : public Scratch {
protected:
  Numbers versions() {
    Numbers numbers(8);
    int count = ckpt_list_versions(store, numbers.data(), numbers.size());
    require(count >= 0);
    numbers.resize(count);
    return numbers;
  }
};

TEST_F(Choice, AnyKeptVersionCanBeRestored) {
  setEnvironment("CKPT_KEEP", "3");
  for (int64_t version : {5, -6, 7}) {
    start(10 + version);
    saveNoise(version);
  }
  EXPECT_EQ(versions(), (Numbers{7, -6, 5}));
  EXPECT_EQ(ckpt_list_versions(store, nullptr, 0), 3);
  size_t count = 0;
  ASSERT_OK(ckpt_query(store, "data", &count, nullptr));
  EXPECT_EQ(count, 17u);
  ASSERT_OK(ckpt_query_version(store, -6, "data", &count, nullptr));
  start(count);
  ASSERT_OK(ckpt_restore_version(store, -6));
  EXPECT_EQ(data, noise(4, -6));
  EXPECT_FAILS(ckpt_restore_version(store, 4), CKPT_ERROR_USAGE,
               "no version 4");
  flipByte(directory / "000002_v-6.ckpt", 64);
  EXPECT_FAILS(ckpt_restore_version(store, -6), CKPT_ERROR_DAMAGED,
               "version -6 is damaged");

  setEnvironment("CKPT_RESTORE_VERSION", "5");
  start(15);
  EXPECT_EQ(restore(), 5);
  save(8);
  EXPECT_EQ(restore(), 8);
}

TEST_F(Choice, ARejectedVersionIsSetAsideAndDoesNotCount) {
  start(10);
  saveNoise(1);
  saveNoise(2);
  ASSERT_OK(ckpt_reject(store, 2));
  ASSERT_OK(ckpt_reject(store, 2));
  EXPECT_FAILS(ckpt_reject(store, 3), CKPT_ERROR_USAGE, "no version 3");
  start(10);
  EXPECT_EQ(restore(), 1);
  EXPECT_EQ(ckpt_skipped_versions(store), 0);
  EXPECT_FAILS(ckpt_restore_version(store, 2), CKPT_ERROR_USAGE, "no version");
  save(2);
  EXPECT_EQ(files(),
            (Names{"000001_v1.ckpt", "000002_v2.rejected", "000003_v2.ckpt"}));
  EXPECT_EQ(restore(), 2);
  EXPECT_EQ(data, noise(10, 1));
}

TEST_F(Choice, ARejectedFileKeepsItsBlocksAndLendsNone) {
  setEnvironment("CKPT_INCREMENTAL", "2");
  start(5000);
  saveNoise(1);
  save(2);
  ASSERT_OK(ckpt_reject(store, 1));
  fs::remove(directory / "000001_v1.rejected");
  EXPECT_EQ(restore(), 2);
  ASSERT_OK(ckpt_reject(store, 2));
  EXPECT_EQ(ckpt_restore(store, nullptr), CKPT_NONE);

  for (int64_t version : {3, 4, 5})
    saveNoise(version);
  fs::rename(directory / "000002_v2.rejected", directory / "000002_v2.ckpt");
  ASSERT_OK(ckpt_restore_version(store, 2));
  EXPECT_TRUE(data == noise(5000, 1));
}

class Output : public Scratch {
protected:
  void restart() {
    start(1);
    require(ckpt_protect_file(store, log.c_str()) == CKPT_OK);
  }

  fs::path log = top / "log";
};

TEST_F(Output, IsCutBackWhereverItsStreamStands) {
  for (const char *mode : {"a", "w"}) {
    directory = top / mode;
    fs::remove(log);
    restart();
    save(1);
    FILE *stream = std::fopen(log.c_str(), mode);
    ASSERT_TRUE(stream);
    std::fputs("kept ", stream);
    EXPECT_EQ(ckpt_save_async(store, 2), CKPT_OK);
    std::fputs("undone ", stream);
    restore();
    std::fputs("again", stream);
    std::fclose(stream);
    EXPECT_EQ(readFile(log), "kept again");
    restart();
    ASSERT_OK(ckpt_restore_version(store, 1));
    EXPECT_EQ(readFile(log), "");
  }
}

TEST_F(Output, ThatHasLostItsEndCostsTheVersion) {
  restart();
  writeFile(log, "one");
  EXPECT_EQ(ckpt_restore(store, nullptr), CKPT_NONE);
  save(1);
  writeFile(log, "one two");
  save(2);
  for (auto [text, reason] : {std::pair("one ten more", "been rewritten"),
                              {"one t", "has 5 bytes, but had 7"}}) {
    writeFile(log, text);
    EXPECT_HAS(warningsOf([&] { EXPECT_EQ(restore(), 1); }), reason);
    EXPECT_EQ(readFile(log), "one");
  }
  fs::remove(log);
  EXPECT_FAILS(ckpt_restore(store, nullptr), CKPT_ERROR_DAMAGED, "has 0 bytes");
}

TEST_F(Output, IsLeftAloneByARestoreThatFails) {
  restart();
  save(1);
  writeFile(log, "precious");
  ASSERT_OK(ckpt_unprotect(store, log.c_str()));
  EXPECT_FAILS(ckpt_restore(store, nullptr), CKPT_ERROR_MISMATCH,
               "is not protected");
  restart();
  ASSERT_OK(ckpt_unprotect(store, "data"));
  EXPECT_EQ(ckpt_restore(store, nullptr), CKPT_ERROR_MISMATCH);
  EXPECT_EQ(readFile(log), "precious");
  EXPECT_FAILS(ckpt_protect_file(store, "/dev/null"), CKPT_ERROR_USAGE,
               "not a regular file");
}

using Flush = Scratch;

TEST_F(Flush, MakesAStoreOfItsOwnWithSharedBlocks) {
  setEnvironment("CKPT_FLUSH_DIRECTORY", top / "shared");
  start(200'000);
  saveNoise(1);
  for (int64_t version = 2; version <= 6; ++version) {
    data[version] = version;
    ASSERT_OK((version % 2 ? ckpt_save : ckpt_save_async)(store, version));
  }
  const Numbers saved = data;
  close();
  fs::remove_all(directory);
  start(saved.size());
  EXPECT_HAS(warningsOf([&] { EXPECT_EQ(restore(), 6); }), "from a copy");
  EXPECT_TRUE(data == saved);
  close();
  EXPECT_FAILS(ckpt_open((top / "other").c_str()), nullptr, "another store");

  unsetenv("CKPT_FLUSH_DIRECTORY");
  directory = top / "shared";
  start(saved.size());
  EXPECT_EQ(restore(), 6);
  EXPECT_LE(files().size(), 4u);
}

TEST_F(Flush, ThatFailsIsReportedAndLosesNothing) {
  start(1);
  ASSERT_OK(ckpt_set_flush_directory(store, (top / "shared").c_str()));
  fs::create_directory(top / "shared/incoming");
  save(1);
  warningsOf([&] {
    EXPECT_FAILS(ckpt_wait(store), CKPT_ERROR_SYSTEM, "saved, but not flushed");
  });
  EXPECT_EQ(restore(), 1);
}

} // namespace
