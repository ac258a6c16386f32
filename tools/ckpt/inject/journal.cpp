#include "inject/journal.h"

#include "subcommand.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <sys/file.h>

using namespace llvm;

namespace ckpt::tool {

constexpr StringLiteral JournalFormat = "ckpt-journal";
constexpr int64_t JournalVersion = 1;

/// The earliest journals have none of these fields. Such a one resumes only a
/// campaign that leaves them all unset.
static bool mayLack(const json::Object &Header, StringRef Key,
                    const json::Value &Wanted) {
  const json::Object Unset{
      {"environment", json::Array()}, {"input", ""}, {"timeout", nullptr}};
  const json::Value *Default = Unset.get(Key);
  return Default && *Default == Wanted &&
         none_of(Unset, [&](auto &Field) { return Header.get(Field.first); });
}

static Error checkHeader(StringRef Line, const json::Value &Wanted) {
  std::optional<json::Value> Header = expectedToOptional(json::parse(Line));
  const json::Object *Found = Header ? Header->getAsObject() : nullptr;
  if (!Found || Found->getString("format") != JournalFormat)
    return makeError("it is not the journal of a campaign");
  if (int64_t Written = Found->getInteger("version").value_or(0);
      Written > JournalVersion)
    return makeError("it has version " + Twine(Written) + " of " +
                     JournalFormat + ", and this ckpt reads up to " +
                     Twine(JournalVersion));
  for (const auto &[Key, Value] : *Wanted.getAsObject()) {
    const json::Value *Old = Found->get(Key);
    if (!Old && !mayLack(*Found, Key, Value))
      return makeError("it does not record its " + Key.str() +
                       ", so it may be from another campaign; give --restart "
                       "to discard its runs");
    if (Old && *Old != Value)
      return makeError(
          "it is from an unfinished campaign that differs in its " + Key.str() +
          "; finish that one, or give --restart");
  }
  return Error::success();
}

Error Journal::load(const json::Value &Header) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return errorCodeToError(Buffer.getError());
  StringRef Text = (*Buffer)->getBuffer();
  if (Text.empty())
    return append(Header);
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  if (Error Problem = checkHeader(Text.split('\n').first, Header))
    return Problem;

  // A line that was cut short is not read, so its run is made again.
  for (StringRef Line : drop_begin(Lines)) {
    std::optional<json::Value> Entry = expectedToOptional(json::parse(Line));
    if (!Entry)
      continue;
    json::Path::Root Root;
    json::ObjectMapper Fields(*Entry, Root);
    std::string Kernel;
    TrialResult Trial;
    if (Fields && Fields.map("kernel", Kernel) && Fields.map("run", Trial))
      Runs[{Kernel, Trial.Seed}] = Trial;
  }
  if (!Text.ends_with("\n"))
    *File << "\n";
  return Error::success();
}

Expected<Journal> Journal::open(StringRef Path, json::Object Campaign,
                                bool StartsAgain) {
  Journal Self;
  Self.Path = Path;
  if (Path.empty())
    return Self;
  int Descriptor = -1;
  if (std::error_code Problem = sys::fs::openFileForWrite(
          Path, Descriptor, sys::fs::CD_OpenAlways, sys::fs::OF_Append))
    return createFileError(Path, Problem);
  Self.File =
      std::make_unique<raw_fd_ostream>(Descriptor, /*shouldClose=*/true);
  if (flock(Descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return makeError("another campaign is writing '" + Path + "'");
  if (StartsAgain)
    if (std::error_code Problem = sys::fs::resize_file(Descriptor, 0))
      return createFileError(Path, Problem);

  Campaign["format"] = JournalFormat;
  Campaign["version"] = JournalVersion;
  if (Error Problem = Self.load(std::move(Campaign)))
    return createFileError(Path, std::move(Problem));
  return Self;
}

const TrialResult *Journal::find(StringRef Kernel, uint64_t Seed) const {
  auto Found = Runs.find({Kernel.str(), Seed});
  return Found == Runs.end() ? nullptr : &Found->second;
}

Error Journal::append(const json::Value &Line) {
  *File << Line << "\n";
  File->flush();
  std::error_code Problem = File->error();
  File->clear_error();
  return errorCodeToError(Problem);
}

Error Journal::add(StringRef Kernel, const TrialResult &Trial) {
  Runs[{Kernel.str(), Trial.Seed}] = Trial;
  if (File)
    if (Error Problem =
            append(json::Object{{"kernel", Kernel}, {"run", Trial}}))
      return createFileError(Path, std::move(Problem));
  return Error::success();
}

void Journal::discard() {
  if (File)
    std::remove(Path.c_str());
}

} // namespace ckpt::tool
