// Mends two things that Clang does under -fgpu-rdc.

#include "always_action.h"

#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace ckpt {
namespace {

/// Device code refers to each kernel of another file that the host launches,
/// but as a plain function, which nvlink refuses. Nothing needs the reference.
class KernelForgetter : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    Context.CUDAExternalDeviceDeclODRUsedByHost.remove_if(
        llvm::IsaPred<FunctionDecl>);
  }
};

/// Each `static` kernel and variable gets a suffix that is unique to its file.
/// All compilations of the file must agree on it, but Clang hashes macros that
/// the driver sets differently for each, such as the list of architectures. So
/// this names the file by its path, and by the program's own macros.
class SeparableAction : public AlwaysAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    LangOptions &Language = Compiler.getLangOpts();
    if (Language.CUDA && Language.GPURelocatableDeviceCode &&
        Language.CUID.empty()) {
      SmallString<128> Path = File;
      Compiler.getFileManager().makeAbsolutePath(Path);
      Language.CUID = Path.str();
      for (const auto &[Macro, IsUndefined] :
           Compiler.getPreprocessorOpts().Macros)
        if (!StringRef(Macro).starts_with("__"))
          Language.CUID += (IsUndefined ? " -U" : " -D") + Macro;
    }
    return std::make_unique<KernelForgetter>();
  }
};

FrontendPluginRegistry::Add<SeparableAction>
    Separates("ckpt-separable", "Prepare a file for separable compilation");

} // namespace
} // namespace ckpt
