// Lowers `#pragma redundant` on the host side of a CUDA file. It finds what
// each kernel writes from the device side, checks each pragma against that, and
// has the launch go through __ckpt_gpu_launch. It applies -ckpt-plan too. It
// relies on the shape of Clang's output, so it runs before any optimisation.

#include "gpu/guard/descriptions.h"
#include "gpu/guard/guarded_launch.h"
#include "gpu/guard/pragma_check.h"
#include "gpu/guard/warnings.h"
#include "gpu/inject/inject.h"
#include "gpu/passes.h"
#include "support/ir_marks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace llvm;

#define DEBUG_TYPE "ckpt-redundant"

namespace ckpt {

static std::string describe(StringRef Name, const Written &How) {
  return ("'" + Name + "' as " + How.elementName()).str();
}

static void remarkOn(const PragmaSite &Site, const Stub *S) {
  OptimizationRemarkEmitter(Site.Marker->getFunction()).emit([&] {
    SmallVector<std::string> Outputs;
    for (const ClauseItem &Item : Site.Outs)
      Outputs.push_back(("'" + Item.name() + "'").str());
    if (Site.Outs.empty() && !S) {
      Outputs.emplace_back("those of the kernel that is launched");
    } else if (Site.Outs.empty()) {
      for (const auto &[Slot, How] : S->Writes.Slots)
        if (How)
          Outputs.push_back(describe(S->Writes.nameOf(Slot), How));
      for (const auto &[Variable, How] : S->Writes.Variables)
        Outputs.push_back(describe(sourceName(*Variable), How));
    }
    OptimizationRemark Remark(DEBUG_TYPE, "Guarded", Site.Marker);
    Remark << "guarded "
           << ore::NV("Kernel", S ? "'" + S->kernelName() + "'" : "a kernel")
           << (Site.Outs.empty() ? "; inferred outputs: " : "; outputs: ")
           << ore::NV("Outputs",
                      Outputs.empty() ? "none" : join(Outputs, ", "));
    if (S && !S->Log.Handle && S->Writes.CanRedirect &&
        Site.allowsRedirection())
      Remark << "; replicas may overlap";
    return Remark;
  });
}

static void remarkOnFootprint(const Instruction &At, const Stub *S) {
  const char *Pass = "ckpt-footprint";
  OptimizationRemarkEmitter Remarks(At.getFunction());
  auto Missed = [&](const Twine &What, const Twine &Cause) {
    Remarks.emit([&] {
      return OptimizationRemarkMissed(Pass, "WholeExtent", &At)
             << "backs up all of " << ore::NV("Output", What.str())
             << ", because " << ore::NV("Cause", Cause.str());
    });
  };
  if (!S)
    return Remarks.emit([&] {
      return OptimizationRemarkAnalysis(Pass, "Unseen", &At)
             << "the footprint is decided where the kernel is defined";
    });
  const KernelWrites &Writes = S->Writes;
  if (!S->hasFootprint())
    return Missed("each output",
                  "the kernel " +
                      (Writes.Opaque
                           ? Writes.Obstacle + describePlace(*Writes.Opaque)
                           : "is too large"));
  for (const auto &[Slot, How] : Writes.Slots) {
    std::string Name = "'" + Writes.nameOf(Slot) + "'";
    if (auto Miss = S->Footprint.Misses.find(Slot);
        Miss != S->Footprint.Misses.end())
      Missed(Name, "the address of a write" +
                       describePlace(*Miss->second.Write) + " " +
                       Miss->second.Cause);
    else if (How)
      Remarks.emit([&] {
        return OptimizationRemark(Pass, "Footprint", &At)
               << "backs up only the part of " << ore::NV("Output", Name)
               << " that each launch can write";
      });
  }
  for (const GlobalVariable *Variable : make_first_range(Writes.Variables))
    Missed("'" + sourceName(*Variable) + "'", "it is a __device__ variable");
}

/// Says whether a launch is guarded by a log, or else how much is copied.
static void remarkOnScheme(const Instruction &At, const Stub *S,
                           bool HasTolerance) {
  const char *Pass = "ckpt-log";
  OptimizationRemarkEmitter Remarks(At.getFunction());
  if (!S)
    return remarkOnFootprint(At, S);
  const KernelLog &Log = S->Log;
  std::string Name = "'" + S->kernelName() + "'", Obstacle = Log.Obstacle;
  if (Obstacle.empty() && HasTolerance &&
      !(Log.Traits & gpu::abi::Log::AddsFloats))
    Obstacle = "has a tolerance, and signatures are exact";
  if (!Obstacle.empty()) {
    Remarks.emit([&] {
      return OptimizationRemarkMissed(Pass, "Copied", &At)
             << "copies the outputs of " << ore::NV("Kernel", Name)
             << ", because it " << ore::NV("Cause", Obstacle);
    });
    return remarkOnFootprint(At, S);
  }
  Remarks.emit([&] {
    return OptimizationRemark(Pass, "Logged", &At)
           << "logs the stores of " << ore::NV("Kernel", Name)
           << (Log.Hazards.empty() ? ", after a dry run"
               : Log.mayReadOwnWrites()
                   ? ", which may read what it has written, and so run, be "
                     "undone and run again"
                   : ", after a dry run unless its pointers overlap");
  });
}

static void remarkOnPlanned(const Stub &S, const PlanEntry &Entry) {
  OptimizationRemarkEmitter(S.Host).emit([&] {
    return OptimizationRemark(DEBUG_TYPE, "Planned", S.Launch)
           << "the plan guards each launch of "
           << ore::NV("Kernel", "'" + S.kernelName() + "'");
  });
  remarkOnScheme(*S.Launch, &S, Entry.Tolerance > 0);
}

PreservedAnalyses RedundantPass::run(Module &M, ModuleAnalysisManager &) {
  if (M.getModuleFlag(GuardedFlag) || M.getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  SmallVector<PragmaSite, 0> Sites = findPragmaSites(M);
  KernelTable Kernels(M);
  std::vector<PlanEntry> Plan = readPlan(M.getContext());
  if (Sites.empty() && Kernels.stubs().empty() && Plan.empty() &&
      !injectsFaults())
    return PreservedAnalyses::all();
  claimModule(M, GuardedFlag);

  PlannedKernels Planned = matchPlan(M, Plan, Kernels, Sites);
  if (injectsFaults())
    addTimingGuards(Kernels, Planned);
  bool MustDivert = !Plan.empty() || injectsFaults();
  for (PragmaSite &Site : Sites) {
    if (checkPragma(Site, Kernels)) {
      const Stub *S = Kernels.findLaunched(*Site.Launch);
      MustDivert |= !Site.Configuration;
      warnOfPragma(Site, S);
      remarkOn(Site, S);
      auto *Tolerance = dyn_cast<ConstantFP>(Site.tolerance());
      remarkOnScheme(*Site.Marker, S, Tolerance && !Tolerance->isZero());
      emitRequest(Site, Kernels);
    }
    Site.eraseMarkers();
  }
  // The descriptions name CUDA's own functions, so they come after this.
  if (MustDivert)
    divertLaunches(M, Kernels, Planned);
  if (!Plan.empty())
    refuseKernelNodes(M);
  // Any stub may be the target of a pragma in another file.
  SmallVector<Constant *> Descriptions = describeKernels(M, Kernels, Planned);
  for (auto [S, Description] : zip_equal(Kernels.stubs(), Descriptions)) {
    emitAnswer(S, Description);
    if (Planned.contains(&S) && !Planned.at(&S).IsTimingOnly)
      remarkOnPlanned(S, Planned.at(&S));
  }
  return PreservedAnalyses::none();
}

} // namespace ckpt
