// Under -fgpu-rdc, Clang gives each `static` kernel and variable a suffix that
// is unique to its translation unit. All compilations of a file must agree on
// it, but Clang hashes macros that the driver sets differently for each, such
// as the list of architectures. This names the unit by its file, and by the
// program's own macros.

#include "always_action.h"

#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace ckpt {
namespace {

class NameUnitAction : public AlwaysAction {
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
    return std::make_unique<ASTConsumer>();
  }
};

FrontendPluginRegistry::Add<NameUnitAction>
    NamesUnit("ckpt-unit-id", "Name a file alike in all its compilations");

} // namespace
} // namespace ckpt
