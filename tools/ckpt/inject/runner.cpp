#include "inject/runner.h"

#include "subcommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace ckpt::tool {

std::string Subject::judge() const {
  if (!Check.empty())
    return "the exit status and the command '" + Check + "'";
  std::string Text = "the exit status";
  for (const std::string &Name : Outputs)
    Text += Name == "-" ? " and standard output" : " and '" + Name + "'";
  return Outputs.empty() ? Text + " and standard output" : Text;
}

Expected<SharedChannel> SharedChannel::create(inject::Task Task,
                                              size_t QueryCount) {
  // On the host executor, each mapped byte is a target for wild stores.
  size_t Bytes =
      Task == inject::Task::Inject
          ? offsetof(inject::Channel, kernels)
          : sizeof(inject::Channel) + QueryCount * sizeof(inject::Query);
  // CUDA can pin this kind of file, and not one on a disk.
  int File = memfd_create("ckpt-inject", MFD_CLOEXEC);
  void *Memory =
      File < 0 || ftruncate(File, Bytes) != 0
          ? MAP_FAILED
          : mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  if (Memory == MAP_FAILED)
    return makeError("cannot share memory with the program: " +
                     sys::StrError());
  SharedChannel Channel;
  Channel.Memory = {static_cast<inject::Channel *>(Memory), {File, Bytes}};
  Channel->toolVersion = inject::ChannelVersion;
  Channel->task = Task;
  Channel->queryCount = QueryCount;
  return Channel;
}

void SharedChannel::Closer::operator()(inject::Channel *Memory) const {
  munmap(Memory, Bytes);
  close(File);
}

// A path, unlike a descriptor, gets through any script that wraps the program.
std::string SharedChannel::path() const {
  return formatv("/proc/{0}/fd/{1}", getpid(), Memory.get_deleter().File);
}

MutableArrayRef<inject::KernelRecord> SharedChannel::kernels() const {
  return {Memory->kernels, find_if(Memory->kernels, [](auto &Record) {
            return Record.id == 0;
          })};
}

static std::string contentsOf(const fs::path &File) {
  auto Buffer = MemoryBuffer::getFile(File.native());
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

Error Runner::isolate(const fs::path &Root) {
  fs::path Current = Template.Folder;
  std::vector<fs::path> Originals;
  std::vector<std::string> Names;
  for (const std::string &Name : Program->Outputs) {
    if (Name == "-")
      continue;
    std::error_code Problem;
    fs::path Given = Current / Name;
    if (fs::is_directory(Given, Problem))
      return makeError("the output '" + Name + "' is a folder; name its files");
    Originals.push_back(fs::weakly_canonical(Given.parent_path(), Problem) /
                        Given.filename());
    if (Problem)
      return createFileError(Name, Problem);
    Names.push_back(Name);
  }
  Mirror &Files = View.emplace(Root, Current, Originals);
  Template.Folder = Files.imageOf(Current);
  Template.Variables.push_back("PWD=" + Template.Folder);
  for (auto [Name, Original] : zip_equal(Names, Originals)) {
    fs::path Image = Files.imageOf(Original);
    Outputs.push_back({Name, Image});
    if (!fs::path(Name).is_absolute())
      continue;
    for (std::string &Word : drop_begin(Template.Arguments))
      if (Word == Name || StringRef(Word).ends_with("=" + Name))
        Word.replace(Word.size() - Name.size(), Name.size(), Image);
  }
  return Error::success();
}

Expected<Runner> Runner::create(const Subject &Program, Supervisor &Watch,
                                const fs::path &Scratch, unsigned Number) {
  Runner Self(Program, Watch);
  Self.Own = Scratch / formatv("{0:d4}", Number).str();
  Self.Reference = Scratch / "expected";
  std::error_code Problem;
  fs::path Current = fs::current_path(Problem);
  if (!Problem)
    fs::create_directory(Self.Own, Problem);
  if (Problem)
    return createFileError(Self.Own.native(), Problem);

  const std::string &Name = Program.Command.front();
  ErrorOr<std::string> Found =
      Name.empty() ? std::errc::invalid_argument : sys::findProgramByName(Name);
  if (!Found)
    return makeError("cannot find the program '" + Name + "'" +
                     (fs::is_regular_file(Name, Problem)
                          ? "; did you mean './" + Name + "'?"
                          : ""));
  Process &P = Self.Template;
  P.Path = Current / *Found;
  P.Arguments = Program.Command;
  P.Folder = Current;
  P.Input = Program.Input.empty() ? "/dev/null" : Current / Program.Input;
  if (!Program.Input.empty() && !fs::is_regular_file(P.Input, Problem))
    return makeError("the input '" + Program.Input + "' is not a file");
  P.Output = Self.Own / "stdout";
  P.Errors = Self.Own / "stderr";
  // The runs are parallel already, and one thread makes them repeat.
  if (!getenv("CKPT_HOST_THREADS"))
    P.Variables.emplace_back("CKPT_HOST_THREADS=1");

  if (Program.Outputs.empty() || is_contained(Program.Outputs, "-"))
    Self.Outputs.push_back({"stdout", P.Output});
  if (!Program.Outputs.empty() || !Program.Check.empty())
    if (Error Refusal = Self.isolate(Self.Own / "root"))
      return Refusal;
  return Self;
}

Expected<Ending> Runner::run(const SharedChannel &Channel, Times Limit) {
  if (Error Problem = reset())
    return Problem;
  return runAgain(inject::ChannelVariable + ("=" + Channel.path()), Limit);
}

Error Runner::reset() { return View ? View->reset() : Error::success(); }

Expected<Ending> Runner::runAgain(ArrayRef<std::string> Variables,
                                  Times Limit) {
  Process P = Template;
  append_range(P.Variables, Variables);
  P.Limit = Limit;
  return Watch->run(P);
}

std::vector<std::string> Runner::digest() const {
  std::vector<std::string> Hashes;
  for (const Judged &Output : Outputs) {
    auto Buffer = MemoryBuffer::getFile(Output.File.native(), /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
    Hashes.push_back(Buffer ? utohexstr(xxh3_64bits((*Buffer)->getBuffer()))
                            : "missing");
  }
  return Hashes;
}

Expected<bool> Runner::passesCheck(Times Limit) {
  Process P = Template;
  P.Path = "/bin/sh";
  P.Arguments = {"sh", "-c", Program->Check};
  P.Variables.push_back("CKPT_EXPECTED=" + Reference.native());
  P.Input = Template.Output;
  P.Output = "/dev/null";
  P.Errors = Own / "check";
  P.Limit = Limit;
  Expected<Ending> End = Watch->run(P);
  if (!End)
    return End.takeError();
  return End->Status == 0;
}

Error Runner::keepAsExpected() const {
  std::error_code Problem;
  for (const Judged &Output : Outputs)
    if (!fs::is_regular_file(Output.File, Problem))
      return makeError(
          "a fault-free run did not write '" + Output.Name + "'" +
          (fs::path(Output.Name).is_absolute()
               ? "; an absolute path must be one of the program's arguments"
               : ""));
  if (Program->Check.empty())
    return Error::success();

  fs::create_directory(Reference, Problem);
  if (!Problem)
    fs::copy_file(Template.Output, Reference / "stdout", Problem);
  for (const Judged &Output : Outputs)
    if (!Problem && Output.File != Template.Output)
      fs::copy_file(Output.File, Reference / Output.File.filename(), Problem);
  if (Problem == std::errc::file_exists)
    return makeError("with --check, no two outputs may have one file name");
  return Problem ? createFileError(Reference.native(), Problem)
                 : Error::success();
}

std::string Runner::standardOutput() const {
  return contentsOf(Template.Output);
}
std::string Runner::standardError() const {
  return contentsOf(Template.Errors);
}
std::string Runner::checkErrors() const { return contentsOf(Own / "check"); }

} // namespace ckpt::tool
