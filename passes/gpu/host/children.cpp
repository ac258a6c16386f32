#include "gpu/host/children.h"

#include "gpu/analysis/device_module.h"
#include "gpu/host/entry.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ckpt {

static bool takesAddress(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  return isa<Instruction>(U.getUser()) && !(Call && Call->isCallee(&U));
}

SmallVector<Function *> findChildKernels(Module &Device) {
  SmallVector<Function *> Found;
  for (Function &F : Device)
    if (F.hasKernelCallingConv() && any_of(F.uses(), takesAddress))
      Found.push_back(&F);
  return Found;
}

/// A launch packs its arguments into one buffer, each at its own alignment.
static GlobalVariable *emitOffsets(Function &Kernel) {
  const DataLayout &DL = Kernel.getDataLayout();
  SmallVector<uint64_t> Offsets;
  uint64_t End = 0;
  for (Argument &Parameter : Kernel.args()) {
    Type *Passed = passedType(Parameter);
    Align Wanted =
        Parameter.hasByValAttr()
            ? DL.getValueOrABITypeAlignment(Parameter.getParamAlign(), Passed)
            : DL.getABITypeAlign(Passed);
    End = Offsets.emplace_back(alignTo(End, Wanted)) +
          DL.getTypeAllocSize(Passed);
  }
  Constant *Table = ConstantDataArray::get(Kernel.getContext(), Offsets);
  return new GlobalVariable(*Kernel.getParent(), Table->getType(),
                            /*isConstant=*/true, GlobalValue::PrivateLinkage,
                            Table, "ckpt.offsets");
}

void describeChildKernels(ArrayRef<Function *> Kernels, unsigned Architecture) {
  // An entry has a copy of its kernel, which may launch any of them.
  SmallVector<std::pair<Function *, GlobalVariable *>> Children;
  for (Function *Kernel : Kernels) {
    if (Kernel->isDeclaration())
      continue;
    auto *Child = new GlobalVariable(
        *Kernel->getParent(),
        StructType::get(Kernel->getType(), Kernel->getType()),
        /*isConstant=*/true, GlobalValue::PrivateLinkage, nullptr,
        "ckpt.child");
    Kernel->replaceUsesWithIf(Child, takesAddress);
    Children.emplace_back(Kernel, Child);
  }
  for (auto [Kernel, Child] : Children)
    Child->setInitializer(ConstantStruct::getAnon(
        {describeKernel(*Kernel, Architecture), emitOffsets(*Kernel)}));
}

} // namespace ckpt
