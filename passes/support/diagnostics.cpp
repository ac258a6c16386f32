#include "support/diagnostics.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt {

std::string placeOf(const CallBase &Marker) {
  StringRef File;
  auto *Line = dyn_cast<ConstantInt>(Marker.getArgOperand(2));
  if (!Line || !getConstantStringInfo(Marker.getArgOperand(1), File))
    return Marker.getModule()->getSourceFileName();
  return (File + ":" + Twine(Line->getZExtValue())).str();
}

void reportError(const Instruction &At, const CallBase *Marker,
                 const Twine &Message) {
  DebugLoc Location = At.getDebugLoc();
  if ((!Location || Location.getLine() == 0) && Marker)
    Location = Marker->getDebugLoc();
  std::string Text = Message.str();
  if (!Location && Marker)
    Text = placeOf(*Marker) + ": " + Text;
  At.getContext().diagnose(
      DiagnosticInfoUnsupported(*At.getFunction(), Text, Location));
}

} // namespace ckpt
