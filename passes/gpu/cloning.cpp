#include "gpu/cloning.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ckpt {

Function *declareWithPointer(Function &F, const Twine &Name) {
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.push_back(PointerType::getUnqual(F.getContext()));
  return Function::Create(
      FunctionType::get(F.getReturnType(), Parameters, /*isVarArg=*/false),
      GlobalValue::InternalLinkage, Name, F.getParent());
}

Function *cloneWithPointer(Function &F) {
  Function *Clone = declareWithPointer(F, F.getName() + "__ckpt_counting");
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(F.args(), Clone->args()))
    Map[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Clone, &F, Map, CloneFunctionChangeType::LocalChangesOnly,
                    Returns);
  Clone->setLinkage(GlobalValue::InternalLinkage);
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::Speculatable, Attribute::WillReturn,
        Attribute::MustProgress, Attribute::NoSync})
    Clone->removeFnAttr(Kind);
  if (F.hasKernelCallingConv())
    Clone->setCallingConv(CallingConv::C);
  return Clone;
}

void passByValue(Function &F, uint64_t Bytes) {
  Type *Word = Type::getInt64Ty(F.getContext());
  F.addParamAttrs(F.arg_size() - 1,
                  AttrBuilder(F.getContext())
                      .addByValAttr(ArrayType::get(Word, divideCeil(Bytes, 8)))
                      .addAlignmentAttr(8));
}

} // namespace ckpt
