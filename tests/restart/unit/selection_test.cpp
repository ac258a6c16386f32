// Saves that leave elements out: by a mask, or because they are unchanged.

#include "masks.h"
#include "scratch.h"

#include <cmath>
#include <numeric>

using namespace ckpt::restart;

namespace {

class Selection : public Scratch {
protected:
  void useMask(const Mask &mask) {
    require(writeMask(maskPath.c_str(), mask).ok());
    setEnvironment("CKPT_MASK", maskPath);
  }

  /// Saves 1, 2, 3... and restores them over zeros. Returns the warnings.
  std::string saveAndRestart(size_t count) {
    return warningsOf([&] {
      start(count);
      std::iota(data.begin(), data.end(), 1);
      save(1);
      save(2);
      start(count);
      restore();
    });
  }

  /// A run that initialises its variable with noise, and then restores.
  int initialise(size_t count, uint64_t seed = 1) {
    open();
    data = noise(count, seed);
    protect();
    return ckpt_restore(store, nullptr);
  }

  fs::path maskPath = top / "mask";
};

TEST_F(Selection, OnlyTheSoundRuleAppliesUnlessAsked) {
  useMask(maskOf("data", ".#0..#"));
  EXPECT_EQ(saveAndRestart(6), "");
  EXPECT_EQ(data, (Numbers{0, 2, 3, 0, 0, 6}));
  setEnvironment("CKPT_ZERO_DERIVATIVE", "1");
  EXPECT_EQ(saveAndRestart(6), "");
  EXPECT_EQ(data, (Numbers{0, 2, 0, 0, 0, 6}));
}

TEST_F(Selection, ARelativeMaskOutlivesAChangeOfDirectory) {
  useMask(maskOf("data", ".#"));
  setEnvironment("CKPT_MASK", maskPath.filename());
  fs::path before = fs::current_path();
  fs::current_path(top);
  start(2);
  fs::current_path(before);
  EXPECT_EQ(warningsOf([&] { saveNoise(1); }), "");
}

TEST_F(Selection, AMaskedVersionIsSmallAndNeedsNoMaskToRestore) {
  std::string picture;
  for (std::mt19937 random(1); picture.size() < 400'000;)
    picture.append(random() % 300, random() % 3 ? '.' : '#');
  const size_t count = picture.size();
  const Numbers values = noise(count, 1);
  Numbers expected(count);
  for (size_t index = 0; index < count; ++index)
    expected[index] = picture[index] == '#' ? values[index] : 0;

  for (auto *saver : {ckpt_save, ckpt_save_async}) {
    useMask(maskOf("data", picture));
    start(count);
    std::copy(values.begin(), values.end(), data.begin());
    ASSERT_OK(saver(store, 1));
    unsetenv("CKPT_MASK");
    start(count);
    EXPECT_LT(newestSize(), count * 8 * 2 / 5);
    restore();
    EXPECT_TRUE(data == expected);
  }
}

TEST_F(Selection, AMaskThatDoesNotFitSavesEverythingWithOneWarning) {
  auto expectWarning = [&](const char *reason) {
    std::string warnings = saveAndRestart(3);
    EXPECT_HAS(warnings, "saving every element, without the mask");
    EXPECT_HAS(warnings, reason);
    EXPECT_EQ(std::count(warnings.begin(), warnings.end(), '\n'), 1);
    EXPECT_EQ(data, (Numbers{1, 2, 3}));
  };
  useMask(maskOf("data", "#..."));
  expectWarning("'data' has 3 elements, but 4 in the mask");
  useMask(maskOf("data", "#..", CKPT_DOUBLE));
  expectWarning("'data' has type int64, but double in the mask");
  Mask other = maskOf("other", "#..");
  useMask(other);
  expectWarning("'data' is not in the mask");
  other.variables.push(maskOf("data", "#..").variables[0]);
  useMask(other);
  expectWarning("'other' is in the mask but not protected");
  flipByte(maskPath, 70);
  expectWarning("damaged");
  fs::remove(maskPath);
  expectWarning("No such file");
}

TEST_F(Selection, AMaskStopsApplyingWhenItsVariableGrows) {
  useMask(maskOf("data", "#."));
  start(2);
  saveNoise(1);
  data.resize(3);
  protect();
  EXPECT_HAS(warningsOf([&] { saveNoise(2); }), "saving every element");
  start(3);
  restore();
  EXPECT_EQ(data, noise(3, 2));
}

TEST_F(Selection, ScratchBesideLiveElementsIsKeptOnceTheRunLeavesTheTrace) {
  useMask(maskOf("data", "#._"));
  for (int64_t spill : {0, 7}) {
    start(3);
    ckpt_restore(store, nullptr);
    data = {1, 2, spill};
    EXPECT_EQ(warningsOf([&] { save(1); }).empty(), !spill);
    start(3);
    restore();
    EXPECT_EQ(data, (Numbers{1, spill ? 2 : 0, spill}));
  }
}

TEST_F(Selection, PaddingIsKeptOnceItHasChanged) {
  useMask(maskOf("data", "#_____"));
  ASSERT_EQ(initialise(6), CKPT_NONE);
  Numbers expected = data;
  data[3] = expected[3] = 3;
  for (int64_t version : {1, 2}) {
    save(version);
    EXPECT_EQ(warningsOf([&] { ASSERT_OK(initialise(6)); }), "");
    EXPECT_EQ(data, expected);
  }
  // The rest was left out, which matters if a restart initialises it otherwise.
  EXPECT_HAS(warningsOf([&] { ASSERT_OK(initialise(6, 2)); }),
             "4 elements of 'data' that were as initialised, but this run");
  EXPECT_EQ(data[3], 3);
  EXPECT_EQ(data[4], noise(6, 2)[4]);
}

TEST_F(Selection, ARestoreInMidRunPutsPaddingBack) {
  useMask(maskOf("data", "#__"));
  ASSERT_EQ(initialise(3), CKPT_NONE);
  save(1);
  data[2] = 9;
  restore();
  EXPECT_EQ(data, noise(3, 1));
}

// Such a program may skip its initialisation when it restarts.
TEST_F(Selection, WithNoRestoreOnlyPaddingThatWasTracedAsZeroIsDropped) {
  Mask mask = maskOf("data", "#__");
  const int64_t traced[] = {2, 0};
  const Hash chain[] = {{}, hashOf(traced, sizeof traced)};
  mask.variables[0].paddingHash = hashOf(chain, sizeof chain);
  useMask(mask);
  for (int64_t second : {2, 5}) {
    start(3);
    data = {1, second, 0};
    save(1);
    start(3);
    data = {9, 9, 9};
    restore();
    EXPECT_EQ(data, (Numbers{1, second, second == 2 ? 9 : 0}));
  }
}

TEST_F(Selection, OnlyWhatIsScratchAsAWholeIsDroppedAtAnotherSize) {
  for (const char *picture : {"...", "_...._"}) {
    useMask(maskOf("data", picture));
    EXPECT_EQ(saveAndRestart(4), "");
    EXPECT_EQ(data, Numbers(4));
  }
  for (const char *picture : {"..#", "___", ".____"}) {
    useMask(maskOf("data", picture));
    EXPECT_EQ(saveAndRestart(4).empty(), picture[2] != '#');
    EXPECT_EQ(data, (Numbers{1, 2, 3, 4}));
  }
}

TEST_F(Selection, PoisonGoesIntoTheDroppedElementsAlone) {
  Mask mask = maskOf("data", ".#.");
  mask.variables.push(maskOf("real", "#.", CKPT_DOUBLE).variables[0]);
  mask.variables.push(maskOf("same", "...").variables[0]);
  useMask(mask);
  setEnvironment("CKPT_POISON", "1");
  double real[] = {1, 2};
  start(3);
  ASSERT_OK(ckpt_protect(store, "real", real, 2, CKPT_DOUBLE));
  ASSERT_OK(ckpt_protect(store, "same", data.data(), 3, CKPT_INT64));
  data[1] = 5;
  save(1);
  restore();
  const auto poison = int64_t(0xa5a5a5a5a5a5a5a5);
  EXPECT_EQ(data, (Numbers{poison, 5, poison}));
  EXPECT_EQ(real[0], 1);
  EXPECT_TRUE(std::isnan(real[1]));
}

TEST_F(Selection, UnchangedElementsAreLeftOutAcrossRestarts) {
  constexpr size_t Count = 300'000;
  setEnvironment("CKPT_SKIP_UNCHANGED", "1");
  ASSERT_EQ(initialise(Count), CKPT_NONE);
  for (int64_t version = 1; version <= 3; ++version) {
    // The second stretch crosses the end of the first MiB.
    std::fill_n(&data[version * 65'500], 100, version);
    save(version);
    EXPECT_LT(newestSize(), 3000u);
    Numbers saved = data;
    ASSERT_OK(initialise(Count));
    EXPECT_TRUE(data == saved);
  }
}

TEST_F(Selection, ADifferentInitialisationIsAnErrorAndChangesNothing) {
  setEnvironment("CKPT_SKIP_UNCHANGED", "1");
  ASSERT_EQ(initialise(100), CKPT_NONE);
  data[0] = 5;
  save(1);
  for (const char *setting : {"1", "0"}) {
    setEnvironment("CKPT_SKIP_UNCHANGED", setting);
    EXPECT_FAILS(initialise(100, 2), CKPT_ERROR_MISMATCH,
                 "99 elements of 'data' that were as initialised");
    EXPECT_EQ(data, noise(100, 2));
    ASSERT_OK(initialise(100));
    EXPECT_EQ(data[0], 5);
  }
}

TEST_F(Selection, ARestoreInMidRunPutsUnchangedElementsBack) {
  useMask(maskOf("data", "##.##"));
  setEnvironment("CKPT_SKIP_UNCHANGED", "1");
  ASSERT_EQ(initialise(5), CKPT_NONE);
  data[3] = 5;
  Numbers expected = data;
  save(1);
  std::fill(data.begin(), data.end(), expected[2] = 9);
  restore();
  EXPECT_EQ(data, expected);
}

TEST_F(Selection, WithoutInitialValuesEverythingIsSaved) {
  setEnvironment("CKPT_SKIP_UNCHANGED", "1");
  EXPECT_HAS(saveAndRestart(3), "saving unchanged elements too");
  EXPECT_EQ(data, (Numbers{1, 2, 3}));
}

} // namespace
