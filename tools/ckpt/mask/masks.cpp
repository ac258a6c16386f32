#include "mask/masks.h"

#include "store/survey.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ckpt::tool {

Expected<restart::Masks> loadMasks(StringRef Path) {
  restart::Masks Parts;
  if (Error Problem = toError(restart::readMasks(Path.str().c_str(), Parts)))
    return Problem;
  return Parts;
}

void Savings::add(const restart::MaskedVariable &Variable) {
  All += Variable.bytes();
  Critical += Variable.critical.elements() * restart::sizeOf(Variable.type);
  Nonzero += Variable.nonzero.elements() * restart::sizeOf(Variable.type);
}

std::string Savings::savedWith(uint64_t Kept) const {
  return formatv("{0:f1}%", All ? 100 * double(All - Kept) / double(All) : 0);
}

std::string declarationOf(const restart::Variable &Variable) {
  std::string Text = restart::nameOf(Variable.type);
  for (uint64_t Extent : Variable.shape)
    Text += formatv("[{0}]", Extent);
  if (Variable.shape.empty())
    Text += formatv("[{0}]", Variable.count);
  return Text;
}

} // namespace ckpt::tool
