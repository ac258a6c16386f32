// A restore gives a whole version or an error, whatever happened to the files.

#include "restart/format/manifest.h"
#include "scratch.h"

#include <sys/resource.h>
#include <sys/stat.h>

using namespace ckpt::restart;

namespace {

class Damage : public Scratch {
protected:
  static constexpr size_t Count = 40;

  /// Half of it compresses.
  static Numbers valuesOf(int64_t version) {
    Numbers values = noise(Count / 2, version);
    values.resize(Count, version);
    return values;
  }

  void saveTwo(int zstd = 0) {
    start(Count);
    require(ckpt_set_option(store, CKPT_OPTION_ZSTD, zstd) == CKPT_OK);
    for (int64_t version : {1, 2}) {
      std::copy_n(valuesOf(version).begin(), Count, data.begin());
      save(version);
    }
  }

  void expectFallback(const char *reason = "000002_v2.ckpt") {
    start(Count);
    std::string warnings = warningsOf([&] { EXPECT_EQ(restore(), 1); });
    EXPECT_EQ(data, valuesOf(1));
    EXPECT_EQ(ckpt_skipped_versions(store), 1);
    EXPECT_HAS(warnings, "ckpt: warning: fell back to version 1: ");
    EXPECT_HAS(warnings, reason);
  }

  void expectRefusal(int code, const char *reason) {
    start(Count);
    int64_t version = 77;
    EXPECT_FAILS(ckpt_restore(store, &version), code, reason);
    EXPECT_EQ(version, 77);
    EXPECT_EQ(data, Numbers(Count));
  }

  /// Gives the newer file each length, and each byte of it a flipped bit.
  template <class Check> void damageInEveryWay(Check check) {
    const std::string whole = readFile(newer);
    for (size_t at = 0; at < whole.size() && !HasFailure(); ++at) {
      SCOPED_TRACE(at);
      writeFile(newer, whole.substr(0, at));
      check();
      writeFile(newer, whole);
      flipByte(newer, at);
      check();
    }
    writeFile(newer, whole + '\0');
    check();
  }

  fs::path older = directory / "000001_v1.ckpt";
  fs::path newer = directory / "000002_v2.ckpt";
};

TEST_F(Damage, AnyCutOrFlipFallsBackAndSaysSo) {
  saveTwo();
  damageInEveryWay([&] { expectFallback(); });
}

TEST_F(Damage, ACompressedFileNeverGivesWrongValues) {
  saveTwo(3);
  ASSERT_LT(newestSize(), Count * sizeof(int64_t));
  // A zstd frame has a few bits that change nothing.
  damageInEveryWay([&] {
    start(Count);
    warningsOf([&] {
      int64_t version = restore();
      EXPECT_EQ(data, valuesOf(version));
      EXPECT_EQ(ckpt_skipped_versions(store), 2 - version);
    });
  });
}

TEST_F(Damage, AnyCutOrFlipOfTheOnlyVersionIsAnErrorNotAFreshStart) {
  saveTwo();
  fs::remove(older);
  damageInEveryWay(
      [&] { expectRefusal(CKPT_ERROR_DAMAGED, "no version is intact"); });
}

TEST_F(Damage, TheErrorNamesEveryFileAndRemovesNone) {
  saveTwo();
  flipByte(older, 100);
  fs::resize_file(newer, 100);
  expectRefusal(CKPT_ERROR_DAMAGED, "v2.ckpt' is cut short");
  expectRefusal(CKPT_ERROR_DAMAGED, "v1.ckpt' has a damaged block of 'data'");
  EXPECT_EQ(files().size(), 2u);
}

TEST_F(Damage, ALateFaultLeavesEarlierVariablesAlone) {
  int64_t first = 1;
  start(100'000);
  ASSERT_OK(ckpt_protect(store, "a", &first, 1, CKPT_INT64));
  saveNoise(1);
  flipByte(older, 799'000);
  first = data[0] = 2;
  EXPECT_EQ(ckpt_restore(store, nullptr), CKPT_ERROR_DAMAGED);
  EXPECT_EQ(first, 2);
  EXPECT_EQ(data[0], 2);
}

TEST_F(Damage, AQueryAnswersForTheVersionThatARestoreWouldTake) {
  start(5);
  saveNoise(1);
  start(Count);
  saveNoise(2);
  flipByte(newer, 100);
  size_t count = 0;
  ASSERT_OK(ckpt_query(store, "data", &count, nullptr));
  EXPECT_EQ(count, 5u);
}

TEST_F(Damage, ADamagedVersionDoesNotPushOutAnIntactOne) {
  saveTwo();
  flipByte(newer, 100);
  expectFallback();
  saveNoise(3);
  EXPECT_TRUE(fs::exists(older));
  saveNoise(4);
  EXPECT_EQ(files(), (Names{"000003_v3.ckpt", "000004_v4.ckpt"}));
}

TEST_F(Damage, AFileUnderAnothersNameIsNotBelieved) {
  saveTwo();
  writeFile(newer, readFile(older));
  expectFallback("was saved as '000001_v1.ckpt'");
}

TEST_F(Damage, MetadataWithARightChecksumMustStillMakeSense) {
  saveTwo();
  const std::string whole = readFile(newer);
  File file;
  Manifest saved;
  ASSERT_TRUE(file.open(newer.c_str(), O_RDONLY).ok());
  ASSERT_TRUE(saved.read(file, {2, 2}).ok());
  const size_t offset = whole.size() - saved.encode().size();
  auto forge = [&](auto change) {
    Manifest manifest = saved;
    change(manifest);
    Vector<char> metadata = manifest.encode();
    writeFile(newer, whole.substr(0, offset) +
                         std::string(metadata.data(), metadata.size()));
    forgeHeader(newer, [&](Header &header) {
      header = makeHeader(Manifest().kind(), offset, metadata);
    });
  };
  auto expectMalformed = [&](const char *fault, auto change) {
    SCOPED_TRACE(fault);
    forge(change);
    expectFallback("has malformed metadata");
  };
  forge([](Manifest &) {});
  ASSERT_EQ(readFile(newer), whole);

  expectMalformed("a block in no file",
                  [](Manifest &bad) { bad.variables[0].blocks[0].file = 1; });
  expectMalformed("a block longer than its elements",
                  [](Manifest &bad) { ++bad.variables[0].blocks[0].size; });
  expectMalformed("elements past the end",
                  [](Manifest &bad) { --bad.variables[0].count; });
  expectMalformed("an element both stored and unchanged",
                  [](Manifest &bad) { bad.variables[0].unchanged.add(0); });
  expectMalformed("an odd block size", [](Manifest &bad) { ++bad.blockSize; });
  expectMalformed("a rank past the last", [](Manifest &bad) { ++bad.rank; });
  expectMalformed("blocks from a later save",
                  [](Manifest &bad) { bad.files.push({3, 3}); });
}

TEST_F(Damage, AFifoInAFilesPlaceIsAnErrorNotAHang) {
  saveTwo();
  fs::remove(newer);
  ASSERT_EQ(mkfifo(newer.c_str(), 0600), 0);
  expectRefusal(CKPT_ERROR_SYSTEM, "000002_v2.ckpt");
}

TEST_F(Damage, ANewerFormatIsNeitherPassedOverNorOverwritten) {
  saveTwo();
  forgeHeader(newer, [](Header &header) { header.format = 99; });
  expectRefusal(CKPT_ERROR_FORMAT, "v2.ckpt' is a restart file of format 99");
  EXPECT_FAILS(ckpt_save(store, 3), CKPT_ERROR_FORMAT, "format 99");
  EXPECT_EQ(files().size(), 2u);
}

TEST_F(Damage, AHugeClaimIsRefusedWithoutAllocatingIt) {
  auto peakKiB = [] {
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  saveTwo();
  long before = peakKiB();
  constexpr uint64_t Huge = uint64_t(1) << 31;
  for (uint64_t size : {UINT64_MAX, Huge << 30, Huge}) {
    forgeHeader(newer, [&](Header &header) {
      header.metadataOffset = sizeof header;
      header.metadataSize = size;
    });
    expectFallback("is cut short");
  }
  // A sparse file can even be as long as it claims.
  fs::resize_file(newer, sizeof(Header) + Huge);
  expectFallback("has damaged metadata");
  EXPECT_LT(peakKiB() - before, 32 << 10);
}

} // namespace
