// Mask files, and their union.

#include "masks.h"
#include "scratch.h"

#include <cmath>

using namespace ckpt::restart;

namespace {

class MaskFile : public Scratch {
protected:
  fs::path path = top / "a mask é";
};

std::string pictureOf(const MaskedVariable &variable) {
  std::string picture(variable.count, '.');
  for (const Run &run : variable.critical)
    picture.replace(run.first, run.count, run.count, '0');
  for (const Run &run : variable.nonzero)
    picture.replace(run.first, run.count, run.count, '#');
  return picture;
}

TEST_F(MaskFile, HoldsAllThatWasWritten) {
  const std::string picture = "#0." + std::string(296, '#') + ".";
  Mask written = maskOf("ρ u", picture, CKPT_DOUBLE), read;
  MaskedVariable &first = written.variables[0];
  first.shape.push(3);
  first.shape.push(100);
  first.magnitudes.resize(300);
  first.magnitudes[299] = 200;
  first.saves = 7;
  written.variables.push(maskOf("empty", "").variables[0]);
  ASSERT_TRUE(writeMask(path.c_str(), written).ok());
  EXPECT_TRUE(looksLikeMask(path.c_str()));
  ASSERT_TRUE(readMask(path.c_str(), read).ok());

  ASSERT_EQ(read.variables.size(), 2u);
  EXPECT_EQ(read.variables[0].name.view(), "empty");
  const MaskedVariable &found = read.variables[1];
  EXPECT_EQ(pictureOf(found), picture);
  EXPECT_EQ(found.type, CKPT_DOUBLE);
  EXPECT_EQ(Numbers(found.shape.begin(), found.shape.end()), (Numbers{3, 100}));
  Numbers magnitudes(300);
  magnitudes[299] = 200;
  EXPECT_EQ(Numbers(found.magnitudes.begin(), found.magnitudes.end()),
            magnitudes);
  EXPECT_EQ(found.saves, 7u);
}

TEST_F(MaskFile, AnyCutOrFlipIsRefused) {
  Mask mask = maskOf("u", "##..0#");
  EXPECT_EQ(readMask(path.c_str(), mask).code, CKPT_NONE);
  ASSERT_TRUE(writeMask(path.c_str(), mask).ok());
  const std::string whole = readFile(path);
  for (size_t at = 0; at < whole.size(); ++at) {
    writeFile(path, whole.substr(0, at));
    EXPECT_EQ(readMask(path.c_str(), mask).code, CKPT_ERROR_DAMAGED) << at;
    writeFile(path, whole);
    flipByte(path, at);
    EXPECT_EQ(readMask(path.c_str(), mask).code, CKPT_ERROR_DAMAGED) << at;
  }
  EXPECT_EQ(pictureOf(mask.variables[0]), "##..0#");

  writeFile(path, whole);
  forgeHeader(path, [](Header &header) { header.format = 3; });
  EXPECT_EQ(readMask(path.c_str(), mask).code, CKPT_ERROR_FORMAT);
}

TEST_F(MaskFile, RunsAndMagnitudesMustFitTheCount) {
  Mask mask = maskOf("u", "####");
  mask.variables[0].count = 3;
  ASSERT_TRUE(writeMask(path.c_str(), mask).ok());
  EXPECT_HAS(readMask(path.c_str(), mask).message.view(), "malformed");
  mask.variables[0].count = uint64_t(1) << 50;
  mask.variables[0].magnitudes.push(1);
  ASSERT_TRUE(writeMask(path.c_str(), mask).ok());
  EXPECT_HAS(readMask(path.c_str(), mask).message.view(), "malformed");
}

TEST(Mask, AUnionKeepsWhatEitherKeeps) {
  Mask ours = maskOf("u", "##0....#0."), theirs = maskOf("u", ".0##..0#..");
  theirs.variables[0].magnitudes.resize(10);
  theirs.variables[0].magnitudes[2] = 130;
  ASSERT_TRUE(ours.unite(theirs).ok());
  theirs.variables[0].magnitudes[2] = 120;
  ASSERT_TRUE(ours.unite(theirs).ok());
  const MaskedVariable &both = ours.variables[0];
  EXPECT_EQ(pictureOf(both), "####..0#0.");
  EXPECT_EQ(both.critical.size(), 2u);
  EXPECT_EQ(both.critical.elements(), 7u);
  EXPECT_EQ(both.magnitudes[2], 130);
  EXPECT_EQ(both.executions, 3u);
}

TEST(Mask, MasksOfDifferentVariablesDoNotUnite) {
  Mask ours = maskOf("u", "#.");
  EXPECT_HAS(ours.unite(maskOf("v", "##")).message.view(), "'v' is in only");
  EXPECT_HAS(ours.unite(Mask()).message.view(), "'u' is in only");
  EXPECT_HAS(ours.unite(maskOf("u", "###")).message.view(), "2 elements");
  EXPECT_HAS(ours.unite(maskOf("u", "##", CKPT_BYTE)).message.view(), "type");
  EXPECT_EQ(pictureOf(ours.variables[0]), "#.");
}

TEST(Mask, OnlyRanksAddParts) {
  Masks masks;
  Mask small = maskOf("u", "#_"), large = maskOf("u", "#..");
  ASSERT_TRUE(addMask(masks, small).ok());
  EXPECT_HAS(addMask(masks, large).message.view(), "3 elements");
  masks[0].isOfRanks = large.isOfRanks = true;
  ASSERT_TRUE(addMask(masks, large).ok());
  ASSERT_TRUE(addMask(masks, maskOf("u", "#.")).ok());
  ASSERT_EQ(masks.size(), 2u);
  EXPECT_EQ(masks[0].variables[0].executions, 2u);
  EXPECT_TRUE(masks[0].variables[0].padding().empty());
}

TEST(Mask, OnlyZeroHasTheMagnitudeZero) {
  EXPECT_EQ(decodeMagnitude(encodeMagnitude(-0.0)), 0);
  EXPECT_GT(decodeMagnitude(encodeMagnitude(5e-324)), 0);
  EXPECT_EQ(decodeMagnitude(encodeMagnitude(-5)), 4);
  EXPECT_EQ(encodeMagnitude(1e308), 254);
  EXPECT_EQ(decodeMagnitude(encodeMagnitude(NAN)), INFINITY);
}

} // namespace
