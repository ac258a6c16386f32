// Each file that was compiled with the option has added its call graph to the
// section .ckpt.calls. A line there is an edge, with tabs between its fields:
//
//   caller  callee  file:line  what to call the callee if nothing defines it
//
// A node is defined if it is the caller in some line. A region is the caller
// "@file:line". An edge with no line is reported at that of the edge before it.

#include "unknown_calls.h"

#include "link_inputs.h"

#include <cstdio>
#include <cstring>
#include <elf.h>
#include <fstream>
#include <map>
#include <set>

namespace ckpt::driver {
namespace {

struct Call {
  std::string callee, line, what;
};
using Graph = std::map<std::string, std::vector<Call>>;

/// Returns the record at \p offset, padded with zeros if the bytes end first.
template <class Record> Record read(std::string_view bytes, size_t offset) {
  Record record = {};
  bytes.copy(reinterpret_cast<char *>(&record), sizeof record,
             std::min(offset, bytes.size()));
  return record;
}

std::string_view part(std::string_view bytes, size_t offset, size_t size) {
  return bytes.substr(std::min(offset, bytes.size()), size);
}

std::string_view stringAt(std::string_view table, size_t offset) {
  std::string_view rest = part(table, offset, table.size());
  return rest.substr(0, rest.find('\0'));
}

void addCalls(std::string_view section, Graph &graph) {
  std::istringstream lines{std::string(section)};
  std::string caller;
  for (Call call; std::getline(lines, caller, '\t') &&
                  std::getline(lines, call.callee, '\t') &&
                  std::getline(lines, call.line, '\t') &&
                  std::getline(lines, call.what);)
    graph[caller].push_back(call);
}

/// A function that was compiled without the option is known by its entry, as
/// are those of libstdc++ that have clones.
void addEntries(std::string_view symbols, std::string_view names,
                Graph &graph) {
  for (size_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
    auto symbol = read<Elf64_Sym>(symbols, at);
    std::string_view name = stringAt(names, symbol.st_name);
    if (size_t end = name.find(".ckpt.entry");
        end != std::string_view::npos && symbol.st_size != 0)
      graph.try_emplace(std::string(name.substr(0, end)));
  }
}

void addImage(const std::filesystem::path &path, Graph &graph) {
  std::ostringstream copy;
  copy << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string file = copy.str();
  auto header = read<Elf64_Ehdr>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return;
  auto headerOf = [&](size_t index) {
    return read<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  auto bytesOf = [&](size_t index) {
    return part(file, headerOf(index).sh_offset, headerOf(index).sh_size);
  };
  for (size_t i = 0; i < header.e_shnum; ++i)
    if (headerOf(i).sh_type == SHT_SYMTAB)
      addEntries(bytesOf(i), bytesOf(headerOf(i).sh_link), graph);
    else if (stringAt(bytesOf(header.e_shstrndx), headerOf(i).sh_name) ==
             ".ckpt.calls")
      addCalls(bytesOf(i), graph);
}

/// Searches the graph from each region in turn, and reports each call once.
class Search {
public:
  explicit Search(const Graph &graph) : graph(graph) {}

  void from(const std::string &node, const std::string &region) {
    std::vector<Call> reached = {{node, "", ""}};
    for (size_t i = 0; i < reached.size(); ++i) {
      const Call call = reached[i];
      auto definition = graph.find(call.callee);
      if (definition == graph.end())
        report(call, region);
      else if (visited.insert(call.callee).second)
        for (const Call &next : definition->second)
          reached.push_back({next.callee,
                             next.line.empty() ? call.line : next.line,
                             next.what});
    }
  }

private:
  void report(const Call &call, const std::string &region) {
    if (!call.what.empty() && reported.emplace(call.line, call.what).second)
      std::fprintf(stderr,
                   "%s: warning: the region at %s can run %s, whose writes are "
                   "unknown\n",
                   call.line.c_str(), region.c_str(), call.what.c_str());
  }

  const Graph &graph;
  std::set<std::string> visited;
  std::set<std::pair<std::string, std::string>> reported;
};

} // namespace

void listUnknownCalls(const Job &job) {
  Graph graph;
  addImage(job.output(), graph);
  for (const std::filesystem::path &input : ownInputs(job))
    if (isSharedLibrary(input))
      addImage(input, graph);
  Search search(graph);
  for (const auto &[node, calls] : graph)
    if (std::optional<std::string> region = after("@", node))
      search.from(node, *region);
}

} // namespace ckpt::driver
