// A clause and a launch argument are the same pointer if both are loaded from
// the same place: the same variable, through the same fields. Different places
// may still hold pointers into one allocation. So a written argument is only
// reported as omitted when each `out` item is plainly some other argument; the
// runtime checks the rest by address.

#include "gpu/guard/pragma_check.h"

#include "support/diagnostics.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace ckpt {
namespace {

/// An access path. To reach the place, add the first offset to `Root`; for each
/// further offset, load a pointer and add the offset to it.
struct Place {
  const Value *Root = nullptr;
  SmallVector<int64_t, 2> Offsets;

  explicit operator bool() const { return Root; }
  bool isSameAs(const Place &Other) const {
    return Root && Root == Other.Root && Offsets == Other.Offsets;
  }
};

class Checker {
public:
  Checker(const PragmaSite &Site, const KernelTable &Kernels)
      : Site(Site), Kernels(Kernels), DL(Site.Marker->getDataLayout()),
        Dominators(*Site.Marker->getFunction()) {}

  bool run() {
    if (!Site.Launch) {
      fail("the next statement must be one kernel launch");
      return false;
    }
    for (const ClauseItem &Item : Site.Outs)
      checkIsDeviceMemory(Item);
    if (const Stub *S = Kernels.findLaunched(*Site.Launch))
      checkWrites(*S);
    else
      checkUnseenKernel();
    return IsValid;
  }

private:
  void fail(const Twine &Message) {
    reportError(*Site.Marker, Site.Marker, "#pragma redundant: " + Message);
    IsValid = false;
  }

  void checkIsDeviceMemory(const ClauseItem &Item) {
    StringRef Name = Item.name();
    const Value *Base = getUnderlyingObject(Item.data());
    if (Kernels.findShadow(Base))
      return;
    if (auto *Load = dyn_cast<LoadInst>(Base);
        Item.isPointer() && Load &&
        Kernels.findShadow(Load->getPointerOperand()))
      fail("the host cannot read the __device__ pointer '" + Name +
           "'; name a host copy of it in 'out', or '&" + Name +
           "' for the variable itself");
    else if (!Item.isPointer() || isa<AllocaInst, GlobalVariable>(Base))
      fail("'" + Name +
           "' is neither a device pointer nor a __device__ variable of this "
           "file; name a pointer to the device memory");
  }

  /// The runtime infers the outputs of a kernel that is in another file or
  /// behind a pointer, from its description.
  void checkUnseenKernel() {
    const Function *Callee = Site.Launch->getCalledFunction();
    if (Site.Configuration && Callee && !Callee->isDeclaration())
      fail("the kernel's device code is missing; compile the .cu file with "
           "ckpt-c++, without --cuda-host-only");
  }

  void checkWrites(const Stub &S) {
    const KernelWrites &Writes = S.Writes;
    std::string Kernel = "'" + S.kernelName() + "'";
    if (Writes.Opaque && Site.Outs.empty())
      return fail("cannot tell what " + Kernel + " writes, because it " +
                  Writes.Obstacle + describePlace(*Writes.Opaque) +
                  "; add 'out(...)' with all that it writes");

    for (const auto &[Variable, How] : Writes.Variables) {
      const Value *Shadow = Kernels.shadowOf(*Variable);
      auto Names = [&](const ClauseItem &Item) {
        return Shadow && Kernels.findShadow(Item.data()) == Shadow;
      };
      std::string Name = sourceName(*Variable);
      std::string Fact =
          (Twine(Kernel) + " writes '" + Name + "'" + describePlace(*How.First))
              .str();
      if (!Shadow)
        fail(Fact + ", which the host cannot name; define it in this file at "
                    "namespace scope, and add it to 'out'");
      else if (!checkNamed(Fact, Names) && !Site.Outs.empty())
        fail(Twine(Fact) + ", which 'out' omits; add 'out(" + Name + ")'");
    }

    for (const auto &[Slot, How] : Writes.Slots) {
      if (!How)
        continue;
      Place Passed = placeOfSlot(S, Slot);
      std::string Fact = Kernel + " writes through its parameter '" +
                         Writes.nameOf(Slot) + "'" + describePlace(*How.First);
      if (!checkNamed(Fact,
                      [&](const ClauseItem &Item) {
                        return Passed.isSameAs(placeOfPointer(Item.data()));
                      }) &&
          Passed && !Site.Outs.empty() && areOutsElsewhere(S))
        fail(Fact + ", which 'out' omits; add argument " +
             Twine(Slot.first + 1) + " of the launch to 'out'");
    }
  }

  /// Returns whether a clause names the written memory that \p Is selects, and
  /// reports an error if only `in` does.
  bool checkNamed(StringRef Fact, function_ref<bool(const ClauseItem &)> Is) {
    if (any_of(Site.Outs, Is))
      return true;
    const ClauseItem *In = find_if(Site.Ins, Is);
    if (In == Site.Ins.end())
      return false;
    fail(Fact + ", but '" + In->name() + "' is only 'in'; add 'out(" +
         In->name() + ")'");
    return true;
  }

  /// Whether each `out` item is known to be a variable or some argument.
  bool areOutsElsewhere(const Stub &S) const {
    return all_of(Site.Outs, [&](const ClauseItem &Item) {
      Place Named = placeOfPointer(Item.data());
      return Kernels.findShadow(Item.data()) ||
             any_of(make_first_range(S.Writes.Slots), [&](SlotPosition Slot) {
               return Named.isSameAs(placeOfSlot(S, Slot));
             });
    });
  }

  /// Returns the copy that fills \p Base, if that is a temporary for an
  /// argument of the launch.
  const MemCpyInst *findArgumentCopy(const Value *Base) const {
    if (isa<AllocaInst>(Base))
      for (const User *U : Base->users())
        if (auto *Copy = dyn_cast<MemCpyInst>(U))
          if (Copy->getRawDest() == Base &&
              Dominators.dominates(Site.Configuration, Copy) &&
              Dominators.dominates(Copy, Site.Launch))
            return Copy;
    return nullptr;
  }

  Place placeAt(const Value *Address, int64_t Extra) const {
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, DL);
    Offset += Extra;
    if (const MemCpyInst *Copy = findArgumentCopy(Base))
      return placeAt(Copy->getRawSource(), Offset);
    if (auto *Load = dyn_cast<LoadInst>(Base)) {
      Place Outer = placeAt(Load->getPointerOperand(), 0);
      Outer.Offsets.push_back(Offset);
      return Outer;
    }
    if (!isa<AllocaInst, GlobalVariable, Argument>(Base))
      return {};
    return {Base, {Offset}};
  }

  /// Returns the place that \p Pointer was loaded from, before any arithmetic.
  Place placeOfPointer(const Value *Pointer) const {
    auto *Load = dyn_cast<LoadInst>(getUnderlyingObject(Pointer));
    return Load ? placeAt(Load->getPointerOperand(), 0) : Place();
  }

  /// The stub shows how the host's calling convention passes each argument:
  /// it puts them together in memory, and lists their addresses.
  Place placeOfSlot(const Stub &S, SlotPosition Slot) const {
    if (!Site.Configuration)
      return {};
    const Value *Whole =
        findStored(*S.Host, S.arguments(), Slot.first * DL.getPointerSize());
    if (auto *InMemory = dyn_cast_or_null<Argument>(Whole))
      return placeAt(Site.Launch->getArgOperand(InMemory->getArgNo()),
                     Slot.second);
    if (auto *InRegister =
            dyn_cast_or_null<Argument>(findStored(*S.Host, Whole, Slot.second)))
      return placeOfPointer(Site.Launch->getArgOperand(InRegister->getArgNo()));
    return {};
  }

  const Value *findStored(const Function &F, const Value *Base,
                          int64_t Wanted) const {
    for (const Instruction &I : F.getEntryBlock())
      if (auto *Store = dyn_cast<StoreInst>(&I)) {
        int64_t Offset = 0;
        if (GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset,
                                             DL) == Base &&
            Offset == Wanted)
          return Store->getValueOperand();
      }
    return nullptr;
  }

  const PragmaSite &Site;
  const KernelTable &Kernels;
  const DataLayout &DL;
  DominatorTree Dominators;
  bool IsValid = true;
};

} // namespace

std::string obstacleToInference(const Stub &S, const KernelTable &Kernels) {
  if (S.Writes.Opaque)
    return S.Writes.Obstacle + describePlace(*S.Writes.Opaque);
  for (const auto &[Variable, How] : S.Writes.Variables)
    if (!Kernels.shadowOf(*Variable))
      return "writes '" + sourceName(*Variable) + "'" +
             describePlace(*How.First) + ", which the host cannot name";
  return "";
}

bool checkPragma(const PragmaSite &Site, const KernelTable &Kernels) {
  return Checker(Site, Kernels).run();
}

} // namespace ckpt
