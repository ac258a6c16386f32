#include "support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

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

Error writeFile(StringRef Path, StringRef Contents) {
  return writeToOutput(Path, [&](raw_ostream &Out) -> Error {
    Out << Contents;
    Out.flush();
    if (Path == "/dev/null")
      return Error::success();
    auto &File = static_cast<raw_fd_ostream &>(Out);
    std::error_code Problem = File.error();
    File.clear_error();
    return Problem ? createFileError(Path, Problem) : Error::success();
  });
}

Error writeJson(StringRef Path, const json::Value &Value) {
  return writeFile(Path, formatv("{0:2}\n", Value).str());
}

} // namespace ckpt::tool
