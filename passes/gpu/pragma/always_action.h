// The base of the plugin's actions, which take no arguments and always run.
#ifndef CKPT_PASSES_GPU_PRAGMA_ALWAYS_ACTION_H
#define CKPT_PASSES_GPU_PRAGMA_ALWAYS_ACTION_H

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace ckpt {

/// Its consumer sees each declaration before code generation does.
class AlwaysAction : public clang::PluginASTAction {
  bool ParseArgs(const clang::CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace ckpt

#endif
