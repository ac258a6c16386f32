#include "gpu/analysis/source_types.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"

using namespace llvm;
using ckpt::gpu::abi::Element;

namespace ckpt {

/// Drops typedefs and qualifiers.
static const DIType *plain(const DIType *T) {
  while (isa_and_nonnull<DIDerivedType>(T) && !isPointer(T))
    T = cast<DIDerivedType>(T)->getBaseType();
  return T;
}

bool isPointer(const DIType *T) {
  return T && is_contained(
                  {dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type},
                  T->getTag());
}

const DIType *pointeeOf(const DIType *Pointer) {
  return isPointer(Pointer) ? plain(cast<DIDerivedType>(Pointer)->getBaseType())
                            : nullptr;
}

/// Returns the type of the elements if \p T is an array, of any rank.
static const DIType *arrayElementOf(const DIType *T) {
  return T && T->getTag() == dwarf::DW_TAG_array_type
             ? plain(cast<DICompositeType>(T)->getBaseType())
             : nullptr;
}

/// Returns the fields and bases of a class.
static SmallVector<const DIDerivedType *> membersOf(const DIType *T) {
  SmallVector<const DIDerivedType *> Members;
  if (auto *Class = dyn_cast_or_null<DICompositeType>(T))
    for (const DINode *Node : Class->getElements())
      if (auto *Member = dyn_cast<DIDerivedType>(Node);
          Member && !Member->isStaticMember() &&
          is_contained({dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance},
                       Member->getTag()))
        Members.push_back(Member);
  return Members;
}

static const DIType *typeOf(const Argument &Parameter) {
  const DISubprogram *Source = Parameter.getParent()->getSubprogram();
  if (!Source || !Source->getType())
    return nullptr;
  // The first is the type of the result.
  auto Types = Source->getType()->getTypeArray();
  return Types.size() == Parameter.getParent()->arg_size() + 1
             ? plain(Types[Parameter.getArgNo() + 1])
             : nullptr;
}

const DIType *typeOf(const GlobalVariable &Variable) {
  SmallVector<DIGlobalVariableExpression *, 1> Sources;
  Variable.getDebugInfo(Sources);
  return Sources.empty() ? nullptr
                         : plain(Sources.front()->getVariable()->getType());
}

static const DIType *leafAt(const DIType *T, uint64_t Bit) {
  if (const DIType *Item = arrayElementOf(T))
    return Item->getSizeInBits() ? leafAt(Item, Bit % Item->getSizeInBits())
                                 : nullptr;
  if (!isa_and_nonnull<DICompositeType>(T))
    return Bit == 0 ? T : nullptr;
  // Which member of a union is meant cannot be known.
  if (T->getTag() == dwarf::DW_TAG_union_type)
    return nullptr;
  for (const DIDerivedType *Member : membersOf(T))
    if (const DIType *Type = plain(Member);
        Type && Bit - Member->getOffsetInBits() < Type->getSizeInBits())
      if (const DIType *Leaf = leafAt(Type, Bit - Member->getOffsetInBits()))
        return Leaf;
  return nullptr;
}

const DIType *typeAt(const Argument &Parameter, uint64_t Offset) {
  return leafAt(typeOf(Parameter), Offset * 8);
}

static std::optional<Field> memberOf(const Field &Whole, StringRef Name) {
  for (const DIDerivedType *Member : membersOf(Whole.Type)) {
    Field Part = {Whole.Argument, Whole.Offset + Member->getOffsetInBits() / 8,
                  plain(Member)};
    if (Member->getName() == Name && !Member->isBitField())
      return Part;
    if (Member->getName().empty())
      if (std::optional<Field> Inherited = memberOf(Part, Name))
        return Inherited;
  }
  return std::nullopt;
}

std::optional<Field> findField(const Function &Kernel, StringRef Path) {
  auto TakeName = [&] {
    StringRef Name =
        Path.take_while([](char C) { return isAlnum(C) || C == '_'; });
    Path = Path.drop_front(Name.size());
    return Name;
  };
  std::optional<Field> Found;
  StringRef Name = TakeName();
  for (const Argument &Parameter : Kernel.args())
    if (Parameter.getName() == Name)
      Found = {Parameter.getArgNo(), 0, typeOf(Parameter)};
  while (Found && Found->Type && !Path.empty()) {
    const DIType *Item = arrayElementOf(Found->Type);
    uint64_t Index = 0;
    if (Path.consume_front("."))
      Found = memberOf(*Found, TakeName());
    else if (Item && Item->getSizeInBits() && Path.consume_front("[") &&
             !Path.consumeInteger(10, Index) && Path.consume_front("]") &&
             Index < Found->Type->getSizeInBits() / Item->getSizeInBits())
      Found = {Found->Argument,
               Found->Offset + Index * Item->getSizeInBits() / 8, Item};
    else
      return std::nullopt;
  }
  return Found && Found->Type ? Found : std::nullopt;
}

Element elementOf(const DIType *T) {
  if (!T)
    return Element::Bits;
  if (const DIType *Item = arrayElementOf(T))
    return elementOf(Item);
  StringRef Name = T->getName();
  Name.consume_back("_raw");
  if (is_contained({"__half", "__half2", "_Float16"}, Name))
    return Element::Half;
  if (is_contained({"__nv_bfloat16", "__nv_bfloat162", "__bf16"}, Name))
    return Element::BFloat16;
  if (Name == "float" || Name == "double")
    return Name == "float" ? Element::Float : Element::Double;

  std::optional<Element> Common;
  uint64_t Bits = 0;
  for (const DIDerivedType *Member : membersOf(T)) {
    Element Kind = elementOf(plain(Member));
    if (Kind == Element::Bits || Kind != Common.value_or(Kind))
      return Element::Bits;
    Common = Kind;
    Bits += plain(Member)->getSizeInBits();
  }
  // Padding is not a number.
  return Common && Bits == T->getSizeInBits() ? *Common : Element::Bits;
}

} // namespace ckpt
