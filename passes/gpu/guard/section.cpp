#include "gpu/guard/section.h"

#include "gpu/analysis/source_types.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ckpt {
namespace {

class SectionParser {
public:
  SectionParser(IRBuilderBase &B, StringRef Text, const Function &Kernel,
                Value *Launch)
      : B(B), Rest(Text), Kernel(Kernel), Launch(Launch) {}

  Expected<Section> run() {
    // The last subscript is the section, if it has a colon.
    size_t Open = Rest.find(':');
    for (int Depth = 1; Open != StringRef::npos && Depth;) {
      --Open;
      if (Open != StringRef::npos)
        Depth += (Rest[Open] == ']') - (Rest[Open] == '[');
    }
    StringRef Name = Rest.take_front(Open).trim();
    Rest = Rest.substr(Open);
    std::optional<Field> Base = findField(Kernel, Name);
    if (!Base || !isPointer(Base->Type))
      return createStringError("the kernel has no pointer parameter '" + Name +
                               "'");
    const DIType *Item = pointeeOf(Base->Type);
    if (Item && Item->getSizeInBits() == 0)
      return createStringError("the type of its elements is incomplete");
    Section Result = {load(*Base, B.getPtrTy()),
                      Item ? Item->getSizeInBits() / 8 : 1, elementOf(Item),
                      B.getInt64(0), nullptr};
    if (take("[")) {
      if (!take(":")) {
        Result.First = sum();
        expect(":");
      }
      Result.Count = sum();
      expect("]");
    }
    if (!Rest.trim().empty())
      fail("'" + Rest + "' is left over");
    if (!Problem.empty())
      return createStringError(Problem);
    return Result;
  }

private:
  Value *fail(const Twine &Message) {
    if (Problem.empty())
      Problem = Message.str();
    return B.getInt64(0);
  }

  bool take(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  void expect(StringRef Token) {
    if (!take(Token))
      fail("expected '" + Token + "'");
  }

  Value *loadAt(Value *Base, uint64_t Offset, Type *T) {
    return B.CreateAlignedLoad(T, B.CreatePtrAdd(Base, B.getInt64(Offset)),
                               Align());
  }

  Value *load(const Field &F, Type *T) {
    Value *Arguments =
        loadAt(Launch, offsetof(gpu::abi::Launch, arguments), B.getPtrTy());
    return loadAt(loadAt(Arguments, F.Argument * sizeof(void *), B.getPtrTy()),
                  F.Offset, T);
  }

  Value *valueOf(StringRef Name) {
    auto [Whole, Axis] = Name.split('.');
    if (is_contained({"gridDim", "blockDim"}, Whole) &&
        is_contained({"x", "y", "z"}, Axis)) {
      size_t Offset = Whole == "gridDim" ? offsetof(gpu::abi::Launch, grid)
                                         : offsetof(gpu::abi::Launch, block);
      return B.CreateZExt(loadAt(Launch,
                                 Offset + (Axis[0] - 'x') * sizeof(uint32_t),
                                 B.getInt32Ty()),
                          B.getInt64Ty());
    }
    std::optional<Field> F = findField(Kernel, Name);
    auto *Basic = F ? dyn_cast<DIBasicType>(F->Type) : nullptr;
    auto Signedness = Basic ? Basic->getSignedness() : std::nullopt;
    if (!F || !Signedness)
      return fail("the kernel has no integer parameter '" + Name + "'");
    return B.CreateIntCast(load(*F, B.getIntNTy(Basic->getSizeInBits())),
                           B.getInt64Ty(),
                           Signedness == DIBasicType::Signedness::Signed);
  }

  Value *factor() {
    if (take("(")) {
      Value *Inner = sum();
      expect(")");
      return Inner;
    }
    if (uint64_t Number = 0; !Rest.consumeInteger(10, Number))
      return B.getInt64(Number);
    int Depth = 0;
    StringRef Name = Rest.take_while([&](char C) {
      Depth += (C == '[') - (C == ']');
      return isAlnum(C) || (StringRef("_.[]").contains(C) && Depth >= 0);
    });
    Rest = Rest.drop_front(Name.size());
    return Name.empty() ? fail("expected a number or a name") : valueOf(Name);
  }

  /// A division by zero gives zero, and so an empty section.
  Value *quotient(Value *Left, Value *Right) {
    Value *IsZero = B.CreateIsNull(Right);
    return B.CreateSDiv(B.CreateSelect(IsZero, Right, Left),
                        B.CreateSelect(IsZero, B.getInt64(1), Right));
  }

  Value *product() {
    for (Value *Result = factor();;)
      if (take("*"))
        Result = B.CreateMul(Result, factor());
      else if (take("/"))
        Result = quotient(Result, factor());
      else
        return Result;
  }

  Value *sum() {
    for (Value *Result = product();;)
      if (take("+"))
        Result = B.CreateAdd(Result, product());
      else if (take("-"))
        Result = B.CreateSub(Result, product());
      else
        return Result;
  }

  IRBuilderBase &B;
  StringRef Rest;
  const Function &Kernel;
  Value *Launch;
  std::string Problem;
};

} // namespace

Expected<Section> emitSection(IRBuilderBase &B, StringRef Text,
                              const Function &Kernel, Value *Launch) {
  return SectionParser(B, Text, Kernel, Launch).run();
}

} // namespace ckpt
