// A plan is applied where a kernel is defined: its stub calls the runtime in
// place of cudaLaunchKernel. That covers launches from other files and through
// pointers, and a pragma's request is answered before it is reached.
//
// No single file can tell that a planned kernel is missing, so the linker
// checks that. Each entry of the plan has a marker symbol, whose name is the
// error message. The file with the kernel defines the marker, and the other
// files of an executable refer to it.

#include "gpu/guard/apply_plan.h"

#include "gpu/guard/pragma_check.h"
#include "gpu/guard/warnings.h"
#include "gpu/inject/inject.h"
#include "support/diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

static GlobalVariable &markerOf(Module &M, const PlanEntry &Entry) {
  std::string Name = "ckpt: the plan names the kernel '" + Entry.Name + "'" +
                     (Entry.File.empty() ? "" : " of " + Entry.File) +
                     ", but no file that was compiled with it has that kernel";
  // These characters are special to assemblers and linkers.
  replace_if(
      Name.begin(), Name.end(),
      [](char C) { return uint8_t(C) < ' ' || StringRef("@\"\\").contains(C); },
      '?');
  return *M.getOrInsertGlobal(Name, Type::getInt8Ty(M.getContext()));
}

/// A shared library need not have every kernel of the program.
static bool isPartOfExecutable(const Module &M, const KernelTable &Kernels) {
  const Function *Main = M.getFunction("main");
  return (Main && !Main->isDeclaration()) ||
         (!Kernels.stubs().empty() && (M.getPICLevel() == PICLevel::NotPIC ||
                                       M.getPIELevel() != PIELevel::Default));
}

static void requireAtLinkTime(Module &M, ArrayRef<Constant *> Markers) {
  auto *Type =
      ArrayType::get(PointerType::getUnqual(M.getContext()), Markers.size());
  appendToUsed(M, new GlobalVariable(M, Type, /*isConstant=*/true,
                                     GlobalValue::InternalLinkage,
                                     ConstantArray::get(Type, Markers),
                                     "ckpt.plan"));
}

/// A kernel that the compiler cannot read may stay in the plan if pragmas cover
/// its launches in this file. The runtime refuses any other launch.
static void checkInferable(const Stub &S, const KernelTable &Kernels,
                           ArrayRef<PragmaSite> Sites) {
  std::string Obstacle = obstacleToInference(S, Kernels);
  if (Obstacle.empty())
    return;
  const Instruction *Bare = nullptr;
  bool HasPragma = false;
  for (const User *U : S.Host->users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledOperand() == S.Host) {
      if (any_of(Sites, [&](const PragmaSite &P) { return P.Launch == Call; }))
        HasPragma = true;
      else
        Bare = Call;
    }
  if (Bare || !HasPragma)
    reportError(Bare ? *Bare : *S.Launch, nullptr,
                "--ckpt-plan: cannot tell what '" + S.kernelName() +
                    "' writes, because it " + Obstacle +
                    "; give it \"out\" in the plan, give each launch '#pragma "
                    "redundant out(...)', or take the kernel out of the plan");
}

/// CUDA's calls that put a kernel into a graph's node, where no guard can go.
constexpr StringLiteral NodeFunctions[] = {"cudaGraphAddKernelNode",
                                           "cudaGraphKernelNodeSetParams",
                                           "cudaGraphExecKernelNodeSetParams"};

static bool mayBecomeNode(const Stub &S) {
  return any_of(S.Host->users(), IsaPred<StoreInst>) &&
         any_of(NodeFunctions, [&](StringRef Name) {
           return S.Host->getParent()->getFunction(Name);
         });
}

/// Adds each kernel that is not planned yet, if a guard like \p Pattern can
/// accept it. A guard that only times the kernel is added in silence.
static void addOthers(const PlanEntry &Pattern, const KernelTable &Kernels,
                      PlannedKernels &Planned) {
  for (const Stub &S : Kernels.stubs()) {
    if (Planned.contains(&S))
      continue;
    auto Say = [&](const Twine &What, const Twine &Cause) {
      if (!Pattern.IsTimingOnly)
        warn(*S.Launch, "--ckpt-plan: '" + S.kernelName() + "' " + What +
                            ", because it " + Cause);
    };
    std::optional<double> Needed = S.Writes.neededTolerance();
    if (std::string Obstacle = obstacleToInference(S, Kernels);
        !Obstacle.empty()) {
      Say("is left out", Obstacle);
    } else if (mayBecomeNode(S)) {
      Say("is left out", "may be added to a graph by hand");
    } else if (!Needed) {
      Say("is left out", describeCause(S.Writes.Varies));
    } else if (PlanEntry &Entry = Planned[&S] = Pattern;
               *Needed > 0 && Entry.Tolerance == 0) {
      Entry.Tolerance = *Needed;
      Say(formatv("gets a tolerance of {0:e0}", *Needed).str(),
          describeCause(S.Writes.Varies));
    }
  }
}

PlannedKernels matchPlan(Module &M, ArrayRef<PlanEntry> Plan,
                         const KernelTable &Kernels,
                         ArrayRef<PragmaSite> Sites) {
  if (Plan.empty())
    return PlannedKernels();
  if (Kernels.stubs().empty() && M.getFunction("__cudaPopCallConfiguration"))
    M.getContext().emitError(
        "--ckpt-plan: the kernels' device code is missing; compile the .cu "
        "file with ckpt-c++, without --cuda-host-only");

  SmallVector<const Function *> Defined;
  for (const Stub &S : Kernels.stubs())
    Defined.push_back(S.Writes.Kernel);
  PlannedKernels Planned;
  SmallVector<Constant *> Missing;
  for (const PlanEntry &Entry : Plan) {
    if (Entry.isWildcard())
      continue;
    SmallVector<const Function *> Meant = Entry.select(Defined);
    GlobalVariable &Marker = markerOf(M, Entry);
    if (Meant.empty()) {
      Missing.push_back(&Marker);
      continue;
    }
    Marker.setInitializer(Constant::getNullValue(Marker.getValueType()));
    Marker.setConstant(true);
    Marker.setLinkage(GlobalValue::WeakAnyLinkage);
    for (const Stub &S : Kernels.stubs()) {
      if (!is_contained(Meant, S.Writes.Kernel))
        continue;
      auto [First, IsNew] = Planned.try_emplace(&S, Entry);
      auto Clauses = [](const PlanEntry &E) {
        return std::tie(E.IsTmr, E.Tolerance, E.Sample, E.Ins, E.Outs);
      };
      if (IsNew && Entry.Outs.empty())
        checkInferable(S, Kernels, Sites);
      if (IsNew)
        warnOfPlanned(Entry, S);
      else if (Clauses(First->second) != Clauses(Entry))
        warnOfPlan(M.getContext(), "gives '" + S.kernelName() +
                                       "' two guards; the first is used");
    }
  }
  if (const PlanEntry *Others =
          find_if(Plan, std::mem_fn(&PlanEntry::isWildcard));
      Others != Plan.end())
    addOthers(*Others, Kernels, Planned);
  if (!Missing.empty() && isPartOfExecutable(M, Kernels))
    requireAtLinkTime(M, Missing);
  return Planned;
}

void addTimingGuards(const KernelTable &Kernels, PlannedKernels &Planned) {
  PlanEntry TimingGuard;
  TimingGuard.IsTimingOnly = true;
  addOthers(TimingGuard, Kernels, Planned);
}

void divertLaunches(Module &M, const KernelTable &Kernels,
                    const PlannedKernels &Planned) {
  auto IsDiverted = [&](Use &U) {
    return injectsFaults() || none_of(Kernels.stubs(), [&](const Stub &S) {
             return S.Launch == U.getUser() && !Planned.contains(&S);
           });
  };
  for (Function *F : to_vector(make_pointer_range(M))) {
    if (!F->isDeclaration() || !isLaunchFunction(F->getName()) ||
        none_of(F->uses(), IsDiverted))
      continue;
    // The name does not start with "__ckpt_", since a region cannot roll the
    // call back.
    std::string Name = ("__ckpt" + F->getName().substr(strlen("cuda"))).str();
    F->replaceUsesWithIf(
        declareInImage(M, Name, F->getFunctionType()).getCallee(), IsDiverted);
  }
}

/// The kernel is the first field of the struct that \p Parameters points to.
static void refuseBefore(CallBase &Call, Value *Parameters) {
  IRBuilder<> B(&Call);
  // CUDA returns an error for null parameters.
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Parameters),
                                             Call.getIterator(), false));
  B.CreateCall(
      declareInImage(*Call.getModule(), "__ckpt_gpu_refuse_planned",
                     FunctionType::get(B.getVoidTy(),
                                       {B.getPtrTy(), B.getPtrTy()}, false)),
      {B.CreateLoad(B.getPtrTy(), Parameters),
       B.CreateGlobalString(Call.getCalledOperand()->getName())});
}

void refuseKernelNodes(Module &M) {
  for (StringRef Name : NodeFunctions)
    if (Function *Set = M.getFunction(Name))
      for (User *U : Set->users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledOperand() == Set && !Call->arg_empty())
          refuseBefore(*Call, Call->getArgOperand(Call->arg_size() - 1));
}

} // namespace ckpt
