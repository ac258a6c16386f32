// <ckpt/restart.h> on a store that nothing has damaged.

#include "scratch.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using Store = Scratch;

TEST_F(Store, AFirstRunFindsNothingAndTouchesNothing) {
  directory = top / "made/on/the/way/";
  start(3);
  data[1] = 5;
  int64_t version = 77;
  EXPECT_EQ(ckpt_restore(store, &version), CKPT_NONE);
  EXPECT_EQ(ckpt_query(store, "data", nullptr, nullptr), CKPT_NONE);
  EXPECT_EQ(version, 77);
  EXPECT_EQ(data, (Numbers{0, 5, 0}));
}

TEST_F(Store, EveryTypeComesBackBitForBitAtEverySize) {
  const std::pair<ckpt_type, size_t> types[] = {{CKPT_BYTE, 1},
                                                {CKPT_INT32, 4},
                                                {CKPT_INT64, 8},
                                                {CKPT_FLOAT, 4},
                                                {CKPT_DOUBLE, 8}};
  // Around the sizes of a block and of a chunk.
  const size_t counts[] = {0, 1, 511, 512, 513, 4097, 65536, 131073};
  const Numbers bits = noise(1 << 20, 1);
  Numbers source = bits, restored(bits.size());
  auto protectAll = [&](Numbers &memory) {
    open();
    char *next = reinterpret_cast<char *>(memory.data());
    for (auto [type, size] : types)
      for (size_t count : counts) {
        std::string name = std::to_string(count) + char('a' + type);
        require(ckpt_protect(store, name.c_str(), next, count, type) == 0);
        next += count * size;
      }
    return next - reinterpret_cast<char *>(memory.data());
  };
  size_t bytes = protectAll(source);
  save(1);
  protectAll(restored);
  EXPECT_EQ(restore(), 1);
  Numbers expected(bits.size());
  std::memcpy(expected.data(), bits.data(), bytes);
  EXPECT_TRUE(restored == expected);
  EXPECT_TRUE(source == bits);
}

TEST_F(Store, RestartingTwiceWithoutSavingLosesNothing) {
  start(1000);
  saveNoise(1);
  saveNoise(2);
  Names before = files();
  for (int run = 0; run < 3; ++run) {
    start(1000);
    EXPECT_EQ(restore(), 2);
    EXPECT_EQ(data, noise(1000, 2));
    EXPECT_EQ(ckpt_skipped_versions(store), 0);
  }
  EXPECT_EQ(files(), before);
}

TEST_F(Store, TheLastSaveIsTheNewestWhateverItsNumber) {
  for (int64_t version : Numbers{9, 10, 0, INT64_MAX, -1, INT64_MIN}) {
    start(4);
    saveNoise(version);
    start(4);
    EXPECT_EQ(restore(), version);
    EXPECT_EQ(data, noise(4, version));
  }
}

TEST_F(Store, PathsAndNamesMayHoldAnything) {
  directory = top / "mes données 100%s/状態 \"x\"";
  const Names names = {"ρ u",  "../up", "a/b", "%n%s",
                       "a\nb", "\xff",  " ",   std::string(4096, 'n')};
  auto protectAll = [&] {
    open();
    for (size_t index = 0; index < names.size(); ++index)
      require(ckpt_protect(store, names[index].c_str(), &data[index], 1,
                           CKPT_INT64) == CKPT_OK);
  };
  data.resize(names.size());
  protectAll();
  saveNoise(1);
  data.assign(names.size(), 0);
  protectAll();
  EXPECT_EQ(restore(), 1);
  EXPECT_EQ(data, noise(names.size(), 1));
}

TEST_F(Store, ARelativePathOutlivesAChangeOfDirectory) {
  fs::path before = fs::current_path();
  fs::current_path(top);
  store = ckpt_open("store");
  fs::current_path(before);
  save(1);
  EXPECT_EQ(files(), Names{"000001_v1.ckpt"});
}

TEST_F(Store, AMismatchIsNamedAndChangesNothing) {
  start(4);
  int32_t last[2] = {1, 2};
  ASSERT_OK(ckpt_protect(store, "last", last, 2, CKPT_INT32));
  saveNoise(1);
  start(4);
  int64_t version = 77;
  auto expectRefusal = [&](const char *reason) {
    EXPECT_FAILS(ckpt_restore(store, &version), CKPT_ERROR_MISMATCH, reason);
    EXPECT_EQ(data, Numbers(4));
    EXPECT_EQ(version, 77);
  };
  expectRefusal("'last' is in version 1");
  ASSERT_OK(ckpt_protect(store, "last", last, 2, CKPT_FLOAT));
  expectRefusal("'last' has type float, but int32 in version 1");
  ASSERT_OK(ckpt_protect(store, "last", last, 1, CKPT_INT32));
  expectRefusal("'last' has 1 elements, but 2 in version 1");
  ASSERT_OK(ckpt_protect(store, "last", last, 2, CKPT_INT32));
  ASSERT_OK(ckpt_protect(store, "new", nullptr, 0, CKPT_BYTE));
  expectRefusal("'new' is missing from version 1");
  ASSERT_OK(ckpt_unprotect(store, "new"));
  EXPECT_EQ(restore(), 1);
}

TEST_F(Store, APartialRestorePassesOverWhatIsNotProtected) {
  start(4);
  char first[3] = {};
  ASSERT_OK(ckpt_protect(store, "a", first, 3, CKPT_BYTE));
  saveNoise(1);
  start(4);
  ASSERT_OK(ckpt_set_option(store, CKPT_OPTION_PARTIAL_RESTORE, 1));
  ASSERT_OK(ckpt_restore(store, nullptr));
  EXPECT_EQ(data, noise(4, 1));
}

TEST_F(Store, AVariableCanMoveAndGrowAndBeSizedBeforeARestore) {
  start(4);
  saveNoise(1);
  size_t count = 0;
  ckpt_type type = CKPT_BYTE;
  ASSERT_OK(ckpt_query(store, "data", &count, nullptr));
  EXPECT_EQ(count, 4u);
  data = Numbers(900);
  protect();
  saveNoise(2);
  ASSERT_OK(ckpt_query(store, "data", &count, nullptr));
  EXPECT_EQ(count, 900u);

  open();
  EXPECT_FAILS(ckpt_query(store, "other", &count, &type), CKPT_ERROR_MISMATCH,
               "'other' is missing from version 2");
  ASSERT_OK(ckpt_query(store, "data", &count, &type));
  EXPECT_EQ(type, CKPT_INT64);
  data = Numbers(count);
  protect();
  EXPECT_EQ(restore(), 2);
  EXPECT_EQ(data, noise(900, 2));
}

TEST_F(Store, BadArgumentsAreRefused) {
  start(6);
  constexpr int Usage = CKPT_ERROR_USAGE;
  void *some = data.data();
  const size_t extents[9] = {2, 4};
  EXPECT_FAILS(ckpt_save(nullptr, 1), Usage, "ckpt_save: the store is null");
  EXPECT_FAILS(ckpt_protect(store, nullptr, some, 1, CKPT_BYTE), Usage, "null");
  EXPECT_FAILS(ckpt_protect(store, "", some, 1, CKPT_BYTE), Usage, "a name");
  EXPECT_FAILS(ckpt_protect(store, "x", nullptr, 1, CKPT_BYTE), Usage,
               "'x' has a null address");
  EXPECT_FAILS(ckpt_protect(store, "x", some, SIZE_MAX / 4, CKPT_DOUBLE), Usage,
               "'x' cannot have");
  EXPECT_FAILS(ckpt_protect(store, "x", some, 1, ckpt_type(7)), Usage,
               "unknown type 7");
  EXPECT_FAILS(ckpt_unprotect(store, "x"), Usage, "'x' is not protected");
  EXPECT_FAILS(ckpt_set_shape(store, "data", 2, extents), Usage, "multiply");
  EXPECT_FAILS(ckpt_set_shape(store, "data", 9, extents), Usage, "at most 8");
  EXPECT_FAILS(ckpt_set_option(store, CKPT_OPTION_KEEP, 0), Usage,
               "CKPT_OPTION_KEEP must be from 1");
  EXPECT_FAILS(ckpt_set_option(store, ckpt_option(15), 0), Usage,
               "no option 15");
  EXPECT_EQ(ckpt_close(nullptr), CKPT_OK);
}

TEST_F(Store, AFailedOpenSaysWhy) {
  EXPECT_FAILS(ckpt_open(nullptr), nullptr, "the directory has no name");
  EXPECT_FAILS(ckpt_open(""), nullptr, "the directory has no name");
  writeFile(directory, "precious");
  EXPECT_FAILS(ckpt_open(directory.c_str()), nullptr,
               "store': Not a directory");
  EXPECT_EQ(readFile(directory), "precious");
  setEnvironment("CKPT_KEEP", "two");
  EXPECT_FAILS(ckpt_open(top.c_str()), nullptr,
               "CKPT_KEEP must be a number, not 'two'");
}

TEST_F(Store, AReadOnlyStoreCanBeRestoredButNotSaved) {
  start(4);
  saveNoise(1);
  close();
  writeFile(directory / "000002_v2.tmp", "left by a crash");
  fs::permissions(top, fs::perms(0755));
  for (const fs::path &path : fs::directory_iterator(directory))
    fs::permissions(path, fs::perms(0444));
  fs::permissions(directory, fs::perms(0555));
  auto run = [&] {
    constexpr uid_t Nobody = 65534;
    require(geteuid() != 0 || setuid(Nobody) == 0);
    start(4);
    require(restore() == 1 && data == noise(4, 1));
    _exit(-ckpt_save(store, 2));
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(-CKPT_ERROR_SYSTEM),
              "is read-only, so saves will fail");
  fs::permissions(directory, fs::perms(0755));
}

TEST_F(Store, ASecondWriterIsRefusedUntilTheFirstCloses) {
  open();
  fs::create_directory_symlink(directory, top / "alias");
  EXPECT_FAILS(ckpt_open((top / "alias").c_str()), nullptr,
               "locked by another writer: this process");
  auto openInChild = [&] {
    bool isOpen = ckpt_open(directory.c_str());
    std::fputs(ckpt_last_error(), stderr);
    _exit(isOpen ? 0 : 1);
  };
  EXPECT_EXIT(openInChild(), testing::ExitedWithCode(1),
              "locked by another writer: process " + std::to_string(getpid()));
  close();
  EXPECT_EXIT(openInChild(), testing::ExitedWithCode(0), "");
  // The child ended without closing it.
  EXPECT_NO_THROW(open());
}

TEST_F(Store, TheLockOutlastsACopyOfTheDirectory) {
  open();
  fs::copy(directory, top / "copy");
  readFile(directory / "lock");
  EXPECT_EXIT(_exit(ckpt_open(directory.c_str()) ? 0 : 1),
              testing::ExitedWithCode(1), "");
}

TEST_F(Store, AChildThatOutlivesTheWriterDoesNotKeepItsLock) {
  int started[2], finish[2];
  ASSERT_EQ(pipe(started) | pipe(finish), 0);
  char byte = 0;
  pid_t writer = fork();
  if (writer == 0) {
    ::close(finish[1]);
    bool isChild = ckpt_open(directory.c_str()) && fork() == 0;
    _exit(isChild && write(started[1], &byte, 1) + read(finish[0], &byte, 1));
  }
  ::close(started[1]);
  EXPECT_EQ(read(started[0], &byte, 1), 1);
  waitpid(writer, nullptr, 0);
  EXPECT_NO_THROW(open());
  for (int end : {started[0], finish[0], finish[1]})
    ::close(end);
}

TEST_F(Store, ASaveIsTheNewestEvenAfterItsLockWasRemoved) {
  start(4);
  saveNoise(1);
  fs::remove(directory / "lock");
  auto intrude = [&] {
    start(4);
    for (int version = 10; version < 14; ++version)
      saveNoise(version);
    _exit(0);
  };
  EXPECT_EXIT(intrude(), testing::ExitedWithCode(0), "");
  saveNoise(2);
  EXPECT_EQ(restore(), 2);
  EXPECT_EXIT(_exit(ckpt_open(directory.c_str()) ? 0 : 1),
              testing::ExitedWithCode(1), "");
}

TEST_F(Store, AChildOfForkCannotWriteItsParentsStore) {
  start(1);
  auto saveInChild = [&] {
    int result = ckpt_save(store, 1);
    std::fputs(ckpt_last_error(), stderr);
    _exit(ckpt_close(store) - result);
  };
  EXPECT_EXIT(saveInChild(), testing::ExitedWithCode(-CKPT_ERROR_USAGE),
              "child of fork");
  EXPECT_EQ(files(), Names());
}

TEST_F(Store, ZstdShrinksWhatItCanAndNeedsNoOptionToRead) {
  Numbers mixed = noise(20'000, 1);
  mixed.resize(200'001, 42);
  start(mixed.size());
  std::copy(mixed.begin(), mixed.end(), data.begin());
  ASSERT_OK(ckpt_set_option(store, CKPT_OPTION_ZSTD, 3));
  save(1);
  EXPECT_LT(newestSize(), 170'000u);
  start(mixed.size());
  EXPECT_EQ(restore(), 1);
  EXPECT_TRUE(data == mixed);
}

TEST_F(Store, AnAsynchronousSaveHoldsTheValuesOfItsCall) {
  start(1 << 18);
  for (int64_t version = 1; version <= 3; ++version) {
    std::fill(data.begin(), data.end(), version);
    ASSERT_OK(ckpt_save_async(store, version));
    data.back() = -1;
  }
  start(1 << 18);
  EXPECT_EQ(restore(), 3);
  EXPECT_TRUE(data == Numbers(1 << 18, 3));
}

TEST_F(Store, ExitWaitsForAnAsynchronousSave) {
  auto saveAndExit = [&] {
    start(1 << 18);
    std::exit(ckpt_save_async(store, 4));
  };
  EXPECT_EXIT(saveAndExit(), testing::ExitedWithCode(0), "");
  start(1 << 18);
  EXPECT_EQ(restore(), 4);
}

/// Writes past this size are cut short, and then fail.
class FileSizeLimit {
public:
  explicit FileSizeLimit(rlim_t bytes) : handler(signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before);
    rlimit limit = {bytes, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, handler);
  }

private:
  sighandler_t handler;
  rlimit before = {};
};

TEST_F(Store, RunningOutOfRoomAtAnyByteLosesNothing) {
  start(20);
  saveNoise(1);
  saveNoise(2);
  const Names before = files();
  for (uintmax_t room = 0, needed = newestSize(); room < needed; ++room) {
    ++data[0];
    int result = (FileSizeLimit(room), ckpt_save(store, 3));
    EXPECT_FAILS(result, CKPT_ERROR_SYSTEM, "_v3.tmp': File too large");
    ASSERT_EQ(files(), before);
  }
  EXPECT_EQ(restore(), 2);
  EXPECT_EQ(data, noise(20, 2));
  saveNoise(3);
  EXPECT_EQ(restore(), 3);
}

TEST_F(Store, AFailedAsynchronousSaveIsReportedOnce) {
  start(1000);
  FileSizeLimit limit(4000);
  ASSERT_OK(ckpt_save_async(store, 1));
  EXPECT_FAILS(ckpt_wait(store), CKPT_ERROR_SYSTEM, "save of version 1 failed");
  ASSERT_OK(ckpt_wait(store));
  ASSERT_OK(ckpt_save_async(store, 2));
  EXPECT_FAILS(ckpt_close(std::exchange(store, nullptr)), CKPT_ERROR_SYSTEM,
               "save of version 2 failed");
  EXPECT_EQ(files(), Names());
}

TEST_F(Store, TheEnvironmentCanMoveTheStoreAndStopTheProgram) {
  setEnvironment("CKPT_DIRECTORY_PREFIX", top / "elsewhere");
  setEnvironment("CKPT_STOP_AFTER", "2");
  auto run = [&] {
    start(4);
    for (int version = 1; version <= 3; ++version)
      saveNoise(version);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(75), "");
  start(4);
  EXPECT_EQ(restore(), 2);
  EXPECT_FALSE(fs::exists(directory));
}

} // namespace
