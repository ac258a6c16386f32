#include "regions/locks/marks.h"

#include "regions/analysis/open_regions.h"
#include "regions/backup.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ckpt {
namespace {

using abi::LockEvent;

//===----------------------------------------------------------------------===//
// What the libraries define
//===----------------------------------------------------------------------===//

/// A class that unlocks when it is destroyed. A movable guard is a pointer to
/// its lock and then a bool that says whether it owns it. A fixed one is only
/// pointers, and owns them all. The program's own guards are opaque.
struct GuardClass {
  StringLiteral Name;
  enum { Movable, Fixed, Opaque } Layout;
  LockEvent Event = LockEvent::Owned;
};

constexpr GuardClass GuardClasses[] = {
    {"std::unique_lock", GuardClass::Movable},
    {"std::shared_lock", GuardClass::Movable, LockEvent::OwnedShared},
    {"std::lock_guard", GuardClass::Fixed},
    {"std::scoped_lock", GuardClass::Fixed},
    {"boost::unique_lock", GuardClass::Movable},
    {"boost::shared_lock", GuardClass::Movable, LockEvent::OwnedShared},
    {"boost::lock_guard", GuardClass::Fixed},
};

/// A function of libstdc++ that locks, signals or waits.
struct Primitive {
  StringLiteral Name;
  /// When a region calls the function itself, and not its clone.
  enum { Never, WithThreads, Always } Untracked;
  std::optional<LockEvent> Event = std::nullopt;
  /// The event's value: 1, the call's result, its second argument, or the word
  /// to which that points.
  enum { One, Result, Second, AtSecond } Value = One;
  /// Which argument is the event's address.
  unsigned Address = 0;
};

constexpr Primitive Primitives[] = {
    // All waits on atomics share one table, which is no region's to restore.
    {"std::__atomic_wait_address", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_wait_address_v", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_wait_address_for", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_wait_address_for_v", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_wait_address_until", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_wait_address_until_v", Primitive::Always, LockEvent::Waits},
    {"std::__atomic_notify_address", Primitive::Always, LockEvent::Signals},
    {"std::__atomic_notify_address_bare", Primitive::Always},

    // These return at once if the other thread has finished already.
    {"std::condition_variable::wait", Primitive::Never, LockEvent::Waits},
    {"std::condition_variable::wait_for", Primitive::Never, LockEvent::Waits},
    {"std::condition_variable::wait_until", Primitive::Never, LockEvent::Waits},
    {"std::_V2::condition_variable_any::wait", Primitive::Never,
     LockEvent::Waits},
    {"std::_V2::condition_variable_any::wait_for", Primitive::Never,
     LockEvent::Waits},
    {"std::_V2::condition_variable_any::wait_until", Primitive::Never,
     LockEvent::Waits},
    {"std::__future_base::_State_baseV2::wait", Primitive::Never,
     LockEvent::Waits},
    {"std::__future_base::_State_baseV2::wait_for", Primitive::Never,
     LockEvent::Waits},
    {"std::__future_base::_State_baseV2::wait_until", Primitive::Never,
     LockEvent::Waits},

    {"std::counting_semaphore::acquire", Primitive::WithThreads,
     LockEvent::Acquired},
    {"std::counting_semaphore::try_acquire", Primitive::WithThreads,
     LockEvent::Acquired, Primitive::Result},
    {"std::counting_semaphore::try_acquire_for", Primitive::WithThreads,
     LockEvent::Acquired, Primitive::Result},
    {"std::counting_semaphore::try_acquire_until", Primitive::WithThreads,
     LockEvent::Acquired, Primitive::Result},
    {"std::counting_semaphore::release", Primitive::WithThreads,
     LockEvent::Released, Primitive::Second},

    {"std::latch::count_down", Primitive::WithThreads, LockEvent::Signals},
    {"std::latch::arrive_and_wait", Primitive::WithThreads, LockEvent::Signals},
    {"std::latch::arrive_and_wait", Primitive::WithThreads, LockEvent::Waits},
    {"std::__tree_barrier::arrive", Primitive::WithThreads, LockEvent::Signals},
    {"std::__tree_barrier::arrive_and_drop", Primitive::WithThreads,
     LockEvent::Signals},

    {"std::stop_token::_Stop_state_t::_M_request_stop", Primitive::WithThreads,
     LockEvent::RanCallbacks},
    {"std::stop_token::_Stop_state_t::_M_register_callback",
     Primitive::WithThreads, LockEvent::Registered, Primitive::Result, 1},
    {"std::stop_token::_Stop_state_t::_M_remove_callback",
     Primitive::WithThreads, LockEvent::Unregistered, Primitive::One, 1},

    {"std::_Sp_atomic::_Atomic_count::lock", Primitive::WithThreads},
    {"std::_Sp_atomic::_Atomic_count::unlock", Primitive::WithThreads},
    {"std::_Sp_atomic::_Atomic_count::_M_wait_unlock", Primitive::WithThreads,
     LockEvent::Waits},
    {"std::_Sp_atomic::_Atomic_count::_M_swap_unlock", Primitive::Never,
     LockEvent::Swaps, Primitive::AtSecond},
    {"std::_Sp_atomic::_Atomic_count::_Atomic_count", Primitive::Never,
     LockEvent::Remade},
    {"std::_Sp_atomic::_Atomic_count::~_Atomic_count", Primitive::Never,
     LockEvent::Remade},

    {"std::__shared_mutex_pthread::__shared_mutex_pthread", Primitive::Never,
     LockEvent::Remade},
};

/// Returns the qualified name of a library's function, without its template
/// arguments and parameters. Returns nothing for most other functions.
std::string libraryNameOf(const Function &F) {
  // The demangler keeps pointers into this copy.
  SmallString<128> Symbol = F.getName();
  ItaniumPartialDemangler Demangler;
  if (none_of(ArrayRef<StringRef>({"_ZSt", "_ZNSt", "_ZNKSt", "_ZN5boost"}),
              [&](StringRef Prefix) { return Symbol.starts_with(Prefix); }) ||
      Demangler.partialDemangle(Symbol.c_str()))
    return {};
  std::unique_ptr<char, decltype(&std::free)> Full(
      Demangler.getFunctionName(nullptr, nullptr), std::free);
  std::string Name;
  int Depth = 0;
  for (char C : StringRef(Full.get())) {
    Depth += C == '<';
    if (Depth == 0)
      Name += C;
    Depth -= C == '>';
  }
  return Name;
}

//===----------------------------------------------------------------------===//
// The program's own guards
//===----------------------------------------------------------------------===//

/// A demangled name, split before its last part. Neither has parameters.
struct SplitName {
  std::string Scope, Last;
  bool IsConstructorOrDestructor = false;

  explicit SplitName(const Function &F) {
    SmallString<128> Symbol = F.getName();
    ItaniumPartialDemangler Demangler;
    if (!Symbol.starts_with("_Z") ||
        Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction()) {
      Last = F.getName();
      return;
    }
    auto Take = [](char *Text) {
      std::unique_ptr<char, decltype(&std::free)> Owner(Text, std::free);
      return std::string(Text ? Text : "");
    };
    Scope = Take(Demangler.getFunctionDeclContextName(nullptr, nullptr));
    Last = Take(Demangler.getFunctionBaseName(nullptr, nullptr));
    IsConstructorOrDestructor = Demangler.isCtorOrDtor();
  }
};

/// Whether \p F is a destructor that calls something to unlock, and nothing to
/// lock. The names are only a filter, as the runtime sees what really happens.
bool isGuardDestructor(const Function &F) {
  if (!F.getName().ends_with("D2Ev"))
    return false;
  bool Unlocks = false;
  for (const Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || !Callee->getName().contains_insensitive("lock"))
      continue;
    std::string Name = StringRef(SplitName(*Callee).Last).lower();
    if (StringRef(Name).contains("unlock"))
      Unlocks = true;
    else if (StringRef(Name).ends_with("lock") || Name == "lock_shared")
      return false;
  }
  return Unlocks;
}

//===----------------------------------------------------------------------===//
// Adding marks
//===----------------------------------------------------------------------===//

void emitMark(IRBuilderBase &B, LockEvent Event, Value *Address, Value *N) {
  FunctionCallee Mark = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      LockMarkFunction, B.getVoidTy(), B.getInt64Ty(), B.getPtrTy(),
      B.getInt64Ty());
  auto *F = cast<Function>(Mark.getCallee());
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setOnlyAccessesInaccessibleMemOrArgMem();
  B.CreateCall(Mark, {B.getInt64(uint64_t(Event)), Address,
                      coerce(B, N, B.getInt64Ty())});
}

/// Moves \p B to where \p Call has returned normally.
void moveAfter(IRBuilderBase &B, CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  B.SetInsertPoint(Invoke ? SplitBlockPredecessors(Invoke->getNormalDest(),
                                                   Invoke->getParent(),
                                                   ".returned")
                                ->getTerminator()
                          : Call.getNextNode());
  B.SetCurrentDebugLocation(Call.getDebugLoc());
}

SmallVector<CallBase *> callsOf(Function &F) {
  SmallVector<CallBase *> Calls;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledFunction() == &F)
      Calls.push_back(Call);
  return Calls;
}

void markPrimitive(Function &F, const Primitive &P) {
  if (P.Untracked != Primitive::Never && !F.isDeclaration()) {
    F.addFnAttr(P.Untracked == Primitive::Always ? UntrackedAttribute
                                                 : SynchronizesAttribute);
    F.removeFnAttr(Attribute::AlwaysInline);
    F.addFnAttr(Attribute::NoInline);
  }
  for (CallBase *Call : callsOf(F)) {
    if (P.Untracked != Primitive::Never)
      Call->removeFnAttr(Attribute::AlwaysInline);
    if (!P.Event)
      continue;
    IRBuilder<> B(Call);
    Value *N = B.getInt64(1);
    if (P.Value == Primitive::Result) {
      moveAfter(B, *Call);
      N = Call;
    } else if (P.Value == Primitive::Second) {
      N = Call->getArgOperand(1);
    } else if (P.Value == Primitive::AtSecond) {
      N = B.CreateLoad(B.getInt64Ty(), Call->getArgOperand(1));
    }
    emitMark(B, *P.Event, Call->getArgOperand(P.Address), N);
  }
}

/// glibc's headers inline these, which then take characters from a stream's
/// buffer. Each region must learn of that before a later call refills it.
void markInlinedReads(Module &M) {
  for (StringRef Name : {"getc_unlocked", "fgetc_unlocked", "getchar_unlocked"})
    if (Function *F = M.getFunction(Name);
        F && F->hasAvailableExternallyLinkage())
      for (CallBase *Call : callsOf(*F)) {
        IRBuilder<> B(Call);
        emitMark(B, LockEvent::Reads,
                 Call->arg_empty() ? ConstantPointerNull::get(B.getPtrTy())
                                   : Call->getArgOperand(0),
                 B.getInt64(0));
      }
}

/// Marks each call of a guard's member function from outside its class, with
/// what the guard owned before the call and what it owns afterwards.
class GuardMarker {
public:
  void addMember(Function &F, const GuardClass &Class, StringRef Name) {
    StringRef ClassName = Class.Name.rsplit("::").second;
    Members[&F] = {&Class, Name == ClassName, Name.starts_with("~"),
                   Name == "swap" || F.getName().starts_with("_ZNK")};
  }

  /// Adds a member of a guard class of the program's own. \p Class must stay
  /// where it is.
  void addOwnMember(Function &F, const GuardClass &Class,
                    const SplitName &Name) {
    bool IsDestructor = Name.IsConstructorOrDestructor &&
                        F.getName().drop_back(3).ends_with("D");
    Members[&F] = {&Class, Name.IsConstructorOrDestructor && !IsDestructor,
                   IsDestructor, F.getName().starts_with("_ZNK")};
  }

  void run() {
    // Marking changes the blocks, so all calls are chosen first.
    SmallVector<CallBase *> Calls;
    for (auto &[F, Called] : Members)
      for (CallBase *Call : callsOf(*F))
        if (needsMarks(*Call, Called))
          Calls.push_back(Call);
    for (CallBase *Call : Calls)
      mark(*Call, Members[Call->getCalledFunction()]);
  }

private:
  struct Member {
    const GuardClass *Class = nullptr;
    bool IsConstructor = false, IsDestructor = false;
    /// As many guards own each lock after the call as before it.
    bool IsNeutral = false;
  };

  bool needsMarks(CallBase &Call, const Member &Called) {
    if (Called.IsNeutral || Call.arg_empty() ||
        Members.lookup(Call.getFunction()).Class == Called.Class)
      return false;
    auto *Local = dyn_cast<AllocaInst>(Call.getArgOperand(0));
    if (!Local)
      return true;
    auto Constructs = [&](User *U) {
      auto *Other = dyn_cast<CallBase>(U);
      return Other &&
             Members.lookup(Other->getCalledFunction()).IsConstructor &&
             Other->getArgOperand(0) == Local;
    };
    auto OnlyBoundsLife = [&](User *U) {
      auto *Other = dyn_cast<CallBase>(U);
      return Other &&
             (isa<LifetimeIntrinsic>(Other) ||
              Members.lookup(Other->getCalledFunction()).IsDestructor ||
              (Constructs(U) && !movesFromSecond(*Other->getCalledFunction())));
    };
    // No rollback changes what such a local owns while it lives.
    if (any_of(Local->users(), Constructs) &&
        (Called.Class->Layout == GuardClass::Fixed ||
         all_of(Local->users(), OnlyBoundsLife)))
      return false;
    return !Called.IsDestructor || !diesInLaterRegion(*Local, Call);
  }

  /// Whether \p Destructor stands in a region that began during the life of
  /// \p Local. The rollback does not bring it back, so must not lock for it.
  bool diesInLaterRegion(AllocaInst &Local, CallBase &Destructor) {
    Function *F = Local.getFunction();
    const OpenRegions &Open = Regions.try_emplace(F, *F).first->second;
    return any_of(Local.users(), [&](User *U) {
      auto *Call = dyn_cast<CallBase>(U);
      return Call && !isa<IntrinsicInst>(Call) &&
             !Members.lookup(Call->getCalledFunction()).IsDestructor &&
             Open.depthAt(*Call) < Open.depthAt(Destructor);
    });
  }

  /// Each is a lock, and 1 if the guard owns it or else 0.
  using Claims = SmallVector<std::pair<Value *, Value *>, 2>;

  static void loadClaims(IRBuilderBase &B, CallBase &Call, unsigned Argument,
                         const GuardClass &Class, Claims &Found) {
    auto Field = [&](Type *T, uint64_t Index) {
      return B.CreateLoad(T, B.CreateConstGEP1_64(B.getPtrTy(),
                                                  Call.getArgOperand(Argument),
                                                  Index));
    };
    if (Class.Layout == GuardClass::Movable) {
      Value *Lock = Field(B.getPtrTy(), 0);
      Found.emplace_back(Lock,
                         B.CreateZExt(Field(B.getInt8Ty(), 1), B.getInt64Ty()));
      return;
    }
    uint64_t Size = std::max(Call.getParamDereferenceableBytes(Argument),
                             Call.getParamDereferenceableOrNullBytes(Argument));
    for (uint64_t Index = 0; Index < Size / 8; ++Index)
      Found.emplace_back(Field(B.getPtrTy(), Index), B.getInt64(1));
  }

  /// Whether \p F is a move constructor or a move assignment.
  static bool movesFromSecond(const Function &F) {
    return F.arg_size() == 2 &&
           StringRef(demangle(F.getName())).ends_with("&&)");
  }

  /// A call that leaves the guard's bytes as they were locks or unlocks by
  /// hand, since no rollback can make the guard forget it.
  static void markOpaque(CallBase &Call, const Member &Called) {
    constexpr uint64_t MaxGuardSize = 64;
    uint64_t Size = std::max(Call.getParamDereferenceableBytes(0),
                             Call.getParamDereferenceableOrNullBytes(0));
    if (Size == 0 || Size > MaxGuardSize)
      return;
    IRBuilder<> B(&Call);
    Value *Guard = Call.getArgOperand(0);
    // Each byte is frozen by itself, as padding must not poison the others.
    auto LoadBytes = [&] {
      Type *Bytes = FixedVectorType::get(B.getInt8Ty(), Size);
      return B.CreateBitCast(
          B.CreateFreeze(B.CreateAlignedLoad(Bytes, Guard, Align(1))),
          B.getIntNTy(8 * Size));
    };
    Value *Before =
        Called.IsConstructor || Called.IsDestructor ? nullptr : LoadBytes();
    emitMark(B, LockEvent::GuardCall, Guard, B.getInt64(0));
    moveAfter(B, Call);
    Value *Changed = Before ? B.CreateICmpNE(Before, LoadBytes()) : B.getTrue();
    emitMark(B, LockEvent::GuardCall, Guard,
             B.CreateSelect(Changed, B.getInt64(Size), B.getInt64(0)));
  }

  static void mark(CallBase &Call, const Member &Called) {
    const GuardClass &Class = *Called.Class;
    if (Class.Layout == GuardClass::Opaque)
      return markOpaque(Call, Called);
    bool Moves = movesFromSecond(*Call.getCalledFunction());
    if (Moves && Called.IsConstructor)
      return;
    IRBuilder<> B(&Call);
    auto MarkCall = [&] {
      emitMark(B, LockEvent::GuardCall, ConstantPointerNull::get(B.getPtrTy()),
               B.getInt64(0));
    };
    Claims Before, After;
    if (!Called.IsConstructor)
      loadClaims(B, Call, 0, Class, Before);
    MarkCall();
    moveAfter(B, Call);
    // What an assignment takes from the other guard stays owned.
    if (!Called.IsDestructor && !Moves)
      loadClaims(B, Call, 0, Class, After);
    // The runtime could not tell which lock belongs to which of several.
    if (Before.size() > 1 || After.size() > 1)
      MarkCall();
    for (auto [Lock, Owns] : Before)
      emitMark(B, Class.Event, Lock, B.CreateNeg(Owns));
    for (auto [Lock, Owns] : After)
      emitMark(B, Class.Event, Lock, Owns);
  }

  MapVector<Function *, Member> Members;
  DenseMap<Function *, OpenRegions> Regions;
};

} // namespace

void addLockMarks(Module &M) {
  GuardMarker Guards;
  StringMap<GuardClass> OwnGuards;
  for (Function &F : M)
    if (isGuardDestructor(F) && libraryNameOf(F).empty())
      OwnGuards.try_emplace(SplitName(F).Scope,
                            GuardClass{"", GuardClass::Opaque});
  if (!OwnGuards.empty())
    for (Function &F : M) {
      SplitName Name(F);
      if (auto Class = OwnGuards.find(Name.Scope); Class != OwnGuards.end())
        Guards.addOwnMember(F, Class->second, Name);
    }

  SmallVector<std::pair<Function *, const Primitive *>> Found;
  for (Function &F : M) {
    std::string Name = libraryNameOf(F);
    if (Name.empty())
      continue;
    auto [Scope, Last] = StringRef(Name).rsplit("::");
    for (const GuardClass &Class : GuardClasses)
      if (Scope == Class.Name)
        Guards.addMember(F, Class, Last);
    for (const Primitive &P : Primitives)
      if (Name == P.Name)
        Found.emplace_back(&F, &P);
  }
  Guards.run();
  for (auto [F, P] : Found)
    markPrimitive(*F, *P);
  markInlinedReads(M);
}

void lowerLockMarks(Module &M) {
  Function *Mark = M.getFunction(LockMarkFunction);
  if (!Mark)
    return;
  DenseMap<Function *, OpenRegions> Regions;
  auto IsInRegion = [&](CallBase &Call) {
    Function *F = Call.getFunction();
    return isClone(*F) ||
           (isInstrumented(*F) &&
            Regions.try_emplace(F, *F).first->second.depthAt(Call) > 0);
  };
  SmallVector<WeakTrackingVH> Operands;
  for (CallBase *Call : callsOf(*Mark)) {
    SmallVector<Value *, 3> Arguments(Call->args());
    IRBuilder<> B(Call);
    if (IsInRegion(*Call))
      rt::LockEvent.call(B, Arguments);
    Operands.append(Arguments.begin(), Arguments.end());
    Call->eraseFromParent();
  }
  Mark->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
}

Value *cloneUnlessShared(IRBuilderBase &B, Function &Callee, Value *Clone) {
  if (!Callee.hasFnAttribute(SynchronizesAttribute))
    return Clone;
  Value *Flag = Callee.getParent()->getOrInsertGlobal("__libc_single_threaded",
                                                      B.getInt8Ty());
  return B.CreateSelect(B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), Flag)),
                        &Callee, Clone);
}

} // namespace ckpt
