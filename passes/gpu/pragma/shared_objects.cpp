// nvcc takes a __shared__ variable whose destructor does something, as that of
// cuda::barrier does, and never runs the destructor. Clang would not run it
// either, but refuses the variable. So this hides the bodies of destructors
// from that check, and puts them back before Clang generates their code, which
// for an inline function is at the end of the file.

#include "always_action.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace ckpt {
namespace {

class DestructorHider : public ASTConsumer {
  void HandleInlineFunctionDefinition(FunctionDecl *F) override {
    // Clang needs the others sooner, to evaluate, instantiate or emit them.
    if (!isa<CXXDestructorDecl>(F) || !F->hasAttr<CUDADeviceAttr>() ||
        !F->getBody() || F->isConstexpr() || F->isTemplated() ||
        F->getASTContext().DeclMustBeEmitted(F))
      return;
    Hidden.emplace_back(F, F->getBody());
    F->setBody(CompoundStmt::Create(F->getASTContext(), {}, {},
                                    F->getBody()->getBeginLoc(),
                                    F->getBody()->getEndLoc()));
  }

  void HandleTranslationUnit(ASTContext &) override {
    for (auto [F, Body] : Hidden)
      F->setBody(Body);
  }

  SmallVector<std::pair<FunctionDecl *, Stmt *>> Hidden;
};

class HideDestructorsAction : public AlwaysAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<DestructorHider>();
  }
};

FrontendPluginRegistry::Add<HideDestructorsAction>
    HidesDestructors("ckpt-shared-objects",
                     "Accept __shared__ variables that have destructors");

} // namespace
} // namespace ckpt
