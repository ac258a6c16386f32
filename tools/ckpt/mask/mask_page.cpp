// The page that `ckpt report` makes of a mask.

#include "mask/masks.h"
#include "mask/picture.h"
#include "report/page.h"
#include "store/survey.h"
#include "subcommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace ckpt::tool {

constexpr uint64_t MaxStripCells = 2048, MaxSlicedCells = 1 << 20;
/// Drawing takes time for each row, and even a small mask file can claim any
/// number of elements, so a larger variable is not drawn in slices.
constexpr uint64_t MaxSlicedElements = uint64_t(1) << 33;

/// Applies one --shape option, such as "u=12x13x5", to each part that it fits.
static Error setShape(restart::Masks &Parts, StringRef Given) {
  auto Refuse = [&](const Twine &Why) {
    return makeError("--shape " + printable(Given) + ": " + Why);
  };
  auto [Name, Extents] = Given.rsplit('=');
  restart::Vector<uint64_t> Shape;
  for (StringRef Extent : split(Extents, 'x'))
    if (Extent.getAsInteger(10, Shape.push(0)))
      return Refuse("expected a name and extents, such as u=12x13x5");
  if (Shape.size() > CKPT_MAX_DIMENSIONS)
    return Refuse("a shape has at most " + Twine(CKPT_MAX_DIMENSIONS) +
                  " extents");
  const restart::Variable *Misfit = nullptr;
  bool HasFitted = false;
  for (restart::Mask &Part : Parts) {
    restart::MaskedVariable *Variable = findByName(Part.variables, Name);
    if (Variable && isShapeOf(Shape, Variable->count)) {
      Variable->shape = Shape;
      HasFitted = true;
    } else if (Variable) {
      Misfit = Variable;
    }
  }
  if (HasFitted)
    return Error::success();
  if (!Misfit)
    return Refuse("the mask has no such variable");
  return Refuse("the extents do not multiply to the variable's count, " +
                Twine(Misfit->count));
}

static std::string withCommas(uint64_t Number) {
  return formatv("{0:N}", Number);
}

static std::string asText(StringRef Bytes) {
  std::string Text = printable(Bytes);
  return json::isUTF8(Text) ? Text : json::fixUTF8(Text);
}

static json::Object describe(const Savings &Bytes) {
  return json::Object{{"bytes", withCommas(Bytes.All)},
                      {"savedBytes", withCommas(Bytes.All - Bytes.Critical)},
                      {"saved", Bytes.savedWith(Bytes.Critical)},
                      {"savedByZeros", Bytes.savedWith(Bytes.Nonzero)}};
}

static json::Object describe(const restart::MaskedVariable &Variable) {
  Savings Bytes;
  Bytes.add(Variable);
  json::Object Fields = describe(Bytes);
  Fields["name"] = asText(Variable.name.view());
  Fields["type"] = declarationOf(Variable);
  Fields["count"] = withCommas(Variable.count);
  Fields["critical"] = withCommas(Variable.critical.elements());
  Fields["nonzero"] = withCommas(Variable.nonzero.elements());
  Fields["saves"] = withCommas(Variable.saves);
  Fields["runs"] = withCommas(Variable.executions);

  json::Array Pictures;
  if (Variable.count > 0)
    Pictures.push_back(pictureOf(Variable, Variable.count, MaxStripCells));
  if (Variable.count > 0 && Variable.count <= MaxSlicedElements &&
      Variable.shape.size() > 1)
    Pictures.push_back(pictureOf(Variable,
                                 {Variable.shape.data(), Variable.shape.size()},
                                 MaxSlicedCells));
  Fields["pictures"] = std::move(Pictures);
  return Fields;
}

bool isMask(StringRef Path) {
  return restart::looksLikeMask(Path.str().c_str());
}

Expected<std::string> reportMask(StringRef Path, ArrayRef<std::string> Shapes) {
  Expected<restart::Masks> Parts = loadMasks(Path);
  if (!Parts)
    return Parts.takeError();
  for (StringRef Shape : Shapes)
    if (Error Problem = setShape(*Parts, Shape))
      return Problem;

  Savings Total;
  json::Array Variables;
  for (auto [Index, Part] : enumerate(*Parts))
    for (restart::MaskedVariable &Variable : Part.variables) {
      if (Parts->size() > 1)
        Variable.name =
            restart::format("%s (part %zu)", Variable.name.c_str(), Index + 1);
      Total.add(Variable);
      Variables.push_back(describe(Variable));
    }
  return renderPage(
      "mask.html",
      json::Object{
          {"title", "Critical elements: " + asText(sys::path::filename(Path))},
          {"total", describe(Total)},
          {"variables", std::move(Variables)}});
}

} // namespace ckpt::tool
