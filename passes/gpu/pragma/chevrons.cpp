// nvcc takes `kernel << <grid, block >> >(...)`, which editors make of a
// launch. Clang needs each chevron as one token, and a plugin cannot join
// tokens. So this moves the spaces in the text of each file, before Clang reads
// it. Lines and all other columns stay where they are.

#include "always_action.h"

#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace ckpt {
namespace {

/// Returns the length of the three \p Sign characters at the start of \p Text,
/// with the blanks between them, or zero if there are not three.
size_t lengthOfChevron(StringRef Text, char Sign) {
  StringRef Rest = Text;
  for (int Count = 0; Count < 3; ++Count) {
    Rest = Rest.ltrim(" \t");
    if (!Rest.consume_front(StringRef(&Sign, 1)))
      return 0;
  }
  return Text.size() - Rest.size();
}

std::string joinChevrons(StringRef Text, const LangOptions &Language) {
  std::string Joined = Text.str();
  Lexer Raw(SourceLocation(), Language, Text.begin(), Text.begin(), Text.end());
  bool IsInLaunch = false, FollowsOperator = false;
  Token T;
  for (Raw.LexFromRawLexer(T); T.isNot(tok::eof); Raw.LexFromRawLexer(T)) {
    size_t At = Raw.getBufferLocation() - T.getLength() - Text.begin();
    char Sign = IsInLaunch ? '>' : '<';
    size_t Length = lengthOfChevron(Text.substr(At), Sign);
    // `operator<< <T>` is not a launch, and a template's arguments may end
    // inside one.
    if (Length &&
        (IsInLaunch ? Text.substr(At + Length).ltrim().starts_with("(")
                    : !FollowsOperator)) {
      Joined.replace(At, Length,
                     std::string(3, Sign) + std::string(Length - 3, ' '));
      IsInLaunch = !IsInLaunch;
    }
    IsInLaunch &= T.isNot(tok::semi);
    FollowsOperator =
        T.is(tok::raw_identifier) && T.getRawIdentifier() == "operator";
  }
  return Joined;
}

class ChevronJoiner : public PPCallbacks {
public:
  explicit ChevronJoiner(Preprocessor &PP) : PP(PP) {}

  void join(FileEntryRef File) {
    SourceManager &Sources = PP.getSourceManager();
    if (!Seen.insert(&File.getFileEntry()).second)
      return;
    auto Buffer = Sources.getMemoryBufferForFileOrNone(File);
    if (!Buffer || !(Buffer->getBuffer().contains("<< <") ||
                     Buffer->getBuffer().contains("< <<") ||
                     Buffer->getBuffer().contains("< < <") ||
                     Buffer->getBuffer().contains(">> >") ||
                     Buffer->getBuffer().contains("> >>")))
      return;
    std::string Joined = joinChevrons(Buffer->getBuffer(), PP.getLangOpts());
    if (Joined != Buffer->getBuffer())
      Sources.overrideFileContents(
          File, llvm::MemoryBuffer::getMemBufferCopy(Joined, File.getName()));
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef, bool,
                          CharSourceRange, OptionalFileEntryRef File, StringRef,
                          StringRef, const clang::Module *, bool,
                          SrcMgr::CharacteristicKind Kind) override {
    if (File && !SrcMgr::isSystem(Kind))
      join(*File);
  }

private:
  Preprocessor &PP;
  llvm::DenseSet<const FileEntry *> Seen;
};

class JoinChevronsAction : public AlwaysAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    if (Compiler.getLangOpts().CUDA) {
      SourceManager &Sources = Compiler.getSourceManager();
      auto Joiner = std::make_unique<ChevronJoiner>(Compiler.getPreprocessor());
      if (auto Main = Sources.getFileEntryRefForID(Sources.getMainFileID()))
        Joiner->join(*Main);
      Compiler.getPreprocessor().addPPCallbacks(std::move(Joiner));
    }
    return std::make_unique<ASTConsumer>();
  }
};

FrontendPluginRegistry::Add<JoinChevronsAction>
    JoinsChevrons("ckpt-chevrons", "Accept spaces inside <<< and >>>");

} // namespace
} // namespace ckpt
