#include "mask/comparison.h"

#include "store/survey.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ckpt::tool {

using Lines = std::vector<StringRef>;

constexpr StringRef NoMoreLines = "(no more lines)";

static std::string contrast(StringRef What, StringRef Expected,
                            StringRef Actual) {
  constexpr size_t Width = 200;
  return formatv("{0} differs:\n  expected: {1}\n  actual:   {2}", What,
                 printable(Expected.take_front(Width)),
                 printable(Actual.take_front(Width)));
}

Lines Comparison::linesOf(StringRef Text) const {
  Lines Kept;
  for (StringRef Line : split(Text, '\n'))
    if (!Line.contains("ckpt: warning: ") &&
        none_of(Ignored, [&](const Regex &R) { return R.match(Line); }))
      Kept.push_back(Line);
  if (!Kept.empty() && Kept.back().empty())
    Kept.pop_back();
  return Kept;
}

Difference Comparison::compare(const Outcome &Expected, const Outcome &Actual,
                               LineCheck CheckLines) const {
  if (Expected.End.Status != Actual.End.Status)
    return contrast("the ending", Expected.End.describe(),
                    Actual.End.describe());
  if (Difference Found = CheckLines("standard output", &Outcome::Output))
    return Found;
  if (Difference Found = CheckLines("standard error", &Outcome::Errors))
    return Found;
  for (auto [Name, One, Other] :
       zip_equal(FileNames, Expected.Files, Actual.Files))
    if (One != Other)
      return "'" + Name + "' differs";
  return std::nullopt;
}

/// Removes from \p From one occurrence of each line of \p Taken.
static void subtract(Lines &From, const Lines &Taken) {
  StringMap<int64_t> Left;
  for (StringRef Line : Taken)
    ++Left[Line];
  erase_if(From, [&](StringRef Line) { return --Left[Line] >= 0; });
}

/// Removes the lines that both have, wherever they stand.
static void removeCommon(Lines &One, Lines &Other) {
  const Lines Original = One;
  subtract(One, Other);
  subtract(Other, Original);
}

Difference Comparison::ofRuns(const Outcome &Expected, const Outcome &Actual,
                              bool InAnyOrder) const {
  return compare(Expected, Actual, [&](StringRef Name, Stream S) -> Difference {
    Lines Wanted = linesOf(Expected.*S), Got = linesOf(Actual.*S);
    if (InAnyOrder)
      removeCommon(Wanted, Got);
    for (auto [One, Other] : zip_longest(Wanted, Got))
      if (One != Other)
        return contrast(Name, One.value_or(NoMoreLines),
                        Other.value_or(NoMoreLines));
    return std::nullopt;
  });
}

/// Returns the words of a line that are not numbers. Lines that one statement
/// has printed mostly have one shape.
static std::string shapeOf(StringRef Line) {
  std::string Shape;
  while (!(Line = Line.drop_until(isAlnum)).empty()) {
    StringRef Word = Line.take_while(isAlnum);
    Line = Line.drop_front(Word.size());
    if (none_of(Word, isDigit) && !Word.equals_insensitive("nan") &&
        !Word.equals_insensitive("inf"))
      (Shape += Word) += ' ';
  }
  return Shape;
}

/// Judges the lines that an undisturbed run printed after a save, and that the
/// restart from there is \p Missing. It has printed the \p Extra ones instead.
///
/// A restart is not inside the code that follows a save, which may print a line
/// such as "saved step 7". So a line may be missing if each save has one of its
/// shape, unless the restart has printed that shape with other numbers.
static Difference judgeMissing(StringRef Name, const Lines &Missing,
                               Lines Extra, const Lines &Whole,
                               uint64_t Saves) {
  StringMap<uint64_t> Allowance;
  for (StringRef Line : Whole)
    ++Allowance[shapeOf(Line)];
  // Both runs may print one banner.
  subtract(Extra, Whole);
  StringMap<StringRef> FirstOfShape;
  for (StringRef Line : Extra)
    FirstOfShape.try_emplace(shapeOf(Line), Line);

  for (StringRef Line : Missing)
    if (auto Other = FirstOfShape.find(shapeOf(Line));
        Other != FirstOfShape.end())
      return contrast(Name, Line, Other->second);
  for (StringRef Line : reverse(Missing)) {
    uint64_t &Left = Allowance[shapeOf(Line)];
    // With one save, a line that reports it cannot be told from a result.
    if (Left < Saves || (Saves == 1 && !Extra.empty()))
      return contrast(Name, Line, Extra.empty() ? NoMoreLines : Extra.back());
    Left -= Saves;
  }
  return std::nullopt;
}

Difference Comparison::ofEndings(const UndisturbedRun &Expected,
                                 const Restart &Actual) const {
  return compare(Expected, Actual, [&](StringRef Name, Stream S) {
    const Lines Whole = linesOf(Expected.*S);
    Lines Rest = Whole, Before = linesOf(Actual.Stopped.*S),
          Got = linesOf(Actual.*S);
    if (Expected.HasRanks) {
      subtract(Rest, Before);
      removeCommon(Rest, Got);
    } else {
      Rest.erase(Rest.begin(), std::mismatch(Rest.begin(), Rest.end(),
                                             Before.begin(), Before.end())
                                   .first);
      for (; !Rest.empty() && !Got.empty() && Rest.back() == Got.back();
           Rest.pop_back())
        Got.pop_back();
    }
    return judgeMissing(Name, Rest, Got, Whole, Expected.Saves);
  });
}

Difference Comparison::ofAdditions(const Outcome &Expected,
                                   const Restart &Actual,
                                   const Outcome &Opening) const {
  return compare(Expected, Actual, [&](StringRef Name, Stream S) -> Difference {
    StringSet<> Allowed;
    for (StringRef Line : linesOf(Opening.*S))
      Allowed.insert(shapeOf(Line));
    Lines Added = linesOf(Actual.*S);
    subtract(Added, linesOf(Expected.*S));
    for (StringRef Line : Added)
      if (!Allowed.contains(shapeOf(Line)))
        return contrast(Name, "(no such line)", Line);
    return std::nullopt;
  });
}

} // namespace ckpt::tool
