#include "gpu/guard/warnings.h"

#include "gpu/guard/pragma_check.h"

#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;
using ckpt::gpu::abi::Element;

namespace ckpt {

void warn(const Instruction &At, const Twine &Message) {
  DiagnosticInfoOptimizationFailure Warning("ckpt-redundant", "Guard",
                                            At.getDebugLoc(), At.getParent());
  At.getContext().diagnose(Warning << Message.str());
}

std::string describeCause(const Variation &Varies) {
  assert(Varies.At && "the kernel's results do not vary");
  return Varies.Cause.str() + describePlace(*Varies.At);
}

static bool writesFloats(const Stub &S) {
  return any_of(S.Writes.outputs(), [](const Written &How) {
    return How.Element != Element::Bits;
  });
}

static void warnOfGuard(const Instruction &At, StringRef Source, const Stub *S,
                        bool HasTolerance, bool ComparesFloats) {
  if (HasTolerance && !ComparesFloats)
    warn(At, Source + ": the tolerance has no effect, because no output" +
                 (S ? " of '" + S->kernelName() + "'" : "") +
                 " has a floating-point type");
  if (!S || S->Writes.Varies.Kind == Variation::None)
    return;
  bool OnlyRounds = S->Writes.Varies.Kind == Variation::Rounding;
  if (!OnlyRounds || !HasTolerance)
    warn(At,
         Source + ": the results of '" + S->kernelName() +
             "' may differ with no fault, because it " +
             describeCause(S->Writes.Varies) + "; " +
             (OnlyRounds ? "give a tolerance" : "if they do, the guard fails"));
}

void warnOfPragma(const PragmaSite &Site, const Stub *S) {
  auto *Fixed = dyn_cast<ConstantFP>(Site.tolerance());
  bool ComparesFloats = Site.Outs.empty()
                            ? !S || writesFloats(*S)
                            : any_of(Site.Outs, [](const ClauseItem &Item) {
                                return Element(Item.element()) != Element::Bits;
                              });
  warnOfGuard(*Site.Marker, "#pragma redundant", S, !Fixed || !Fixed->isZero(),
              ComparesFloats);
}

void warnOfPlanned(const PlanEntry &Entry, const Stub &S) {
  // What the compiler cannot see written may be floats.
  warnOfGuard(*S.Launch, "--ckpt-plan", &S, Entry.Tolerance > 0,
              S.Writes.Opaque || writesFloats(S));
}

} // namespace ckpt
