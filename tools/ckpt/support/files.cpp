#include "support/files.h"

#include "restart/base/file.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace llvm;

namespace ckpt::tool {

Expected<json::Value> readJson(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Text = (*File)->getBuffer();
  std::string Converted;
  if (ArrayRef<char> Bytes(Text.data(), Text.size());
      hasUTF16ByteOrderMark(Bytes) &&
      convertUTF16ToUTF8String(Bytes, Converted))
    Text = Converted;
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Value = json::parse(Text);
  if (!Value)
    return createFileError(
        Path, createStringError("not JSON: " + toString(Value.takeError())));
  return Value;
}

static std::string targetOf(StringRef Path) {
  return restart::followLinks(Path.str().c_str()).c_str();
}

/// Returns the descriptor that a path such as /dev/stdout stands for, if any.
/// Opening it afresh would lose its position, and fails for a socket.
static std::optional<int> descriptorOf(StringRef Path) {
  if (Path == "-")
    return STDOUT_FILENO;
  std::string Target = targetOf(Path);
  if (int Descriptor;
      sys::fs::equivalent(sys::path::parent_path(Target), "/proc/self/fd") &&
      !sys::path::filename(Target).getAsInteger(10, Descriptor))
    return Descriptor;
  return std::nullopt;
}

bool isReplaceable(StringRef Path) {
  sys::fs::file_status Status;
  return !descriptorOf(Path) &&
         (sys::fs::status(targetOf(Path), Status, /*Follow=*/false) ||
          sys::fs::is_regular_file(Status));
}

raw_ostream &summaryStream(StringRef Path) {
  return descriptorOf(Path) == STDOUT_FILENO ? errs() : outs();
}

Error writeOutput(StringRef Path, function_ref<Error(raw_fd_ostream &)> Write) {
  auto WriteTo = [&](int Descriptor, bool ShouldClose) -> Error {
    raw_fd_ostream Out(Descriptor, ShouldClose);
    Error Written = Write(Out);
    ShouldClose ? Out.close() : Out.flush();
    std::error_code Problem = Out.error();
    Out.clear_error();
    if (Problem && !Written)
      return createFileError(Path, Problem);
    return Written;
  };
  if (std::optional<int> Descriptor = descriptorOf(Path))
    return WriteTo(*Descriptor, /*ShouldClose=*/false);
  if (!isReplaceable(Path)) {
    int Descriptor;
    if (std::error_code Problem = sys::fs::openFileForWrite(Path, Descriptor))
      return createFileError(Path, Problem);
    return WriteTo(Descriptor, /*ShouldClose=*/Descriptor > STDERR_FILENO);
  }

  std::string Target = targetOf(Path);
  Expected<sys::fs::TempFile> Temporary =
      sys::fs::TempFile::create(Target + ".%%%%%%.tmp");
  if (!Temporary)
    return createFileError(Path, Temporary.takeError());
  if (Error Problem = WriteTo(Temporary->FD, /*ShouldClose=*/false))
    return joinErrors(std::move(Problem), Temporary->discard());
  if (Error Problem = Temporary->keep(Target))
    return createFileError(Path, std::move(Problem));
  return Error::success();
}

Error writeFile(StringRef Path, StringRef Contents) {
  return writeOutput(Path, [&](raw_fd_ostream &Out) {
    Out << Contents;
    return Error::success();
  });
}

Error writeJson(StringRef Path, const json::Value &Value) {
  return writeFile(Path, formatv("{0:2}\n", Value).str());
}

} // namespace ckpt::tool
