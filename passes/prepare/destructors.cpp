#include "prepare/destructors.h"

#include "support/runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace ckpt {

static bool isDestructor(StringRef Name) {
  if (Name == "__cxa_atexit" || Name == "__cxa_thread_atexit")
    return true;
  std::string Mangled = Name.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isCtorOrDtor())
    return false;
  std::unique_ptr<char, void (*)(void *)> Base(
      Demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  return Base && *Base == '~';
}

SmallVector<CallBase *, 2> destructorCalls(Value &Variable) {
  SmallVector<CallBase *, 2> Calls;
  SetVector<Value *> Addresses;
  Addresses.insert(&Variable);
  for (unsigned I = 0; I < Addresses.size(); ++I)
    for (User *U : Addresses[I]->users())
      if (isa<GEPOperator, PHINode>(U))
        Addresses.insert(U);
      else if (isDestructor(calleeName(*U)))
        Calls.push_back(cast<CallBase>(U));
  return Calls;
}

} // namespace ckpt
