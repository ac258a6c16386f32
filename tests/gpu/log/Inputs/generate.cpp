// usage: generate SEED COUNT
// Prints random kernels for oracle.h. Between two barriers, a thread touches
// only the cells of one owner, and no other thread does. So there is no race.

#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace {

class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  std::string kernel() {
    readsOutputs = below(3);
    hasAtomics = !readsOutputs && below(2);
    std::string text = block(0);
    for (size_t phases = below(3) ? 0 : 1 + below(2); phases; --phases)
      text += fill("MEET(" + oneOf({"1", "7", "32"}) + ", $);\n") + block(0);
    return text;
  }

private:
  size_t below(size_t limit) { return random() % limit; }
  std::string oneOf(const std::vector<std::string> &all) {
    return all[below(all.size())];
  }

  /// Replaces each `$` with a value.
  std::string fill(const std::string &form, int depth = 2) {
    std::string text;
    for (char c : form)
      text += c == '$' ? value(depth) : std::string(1, c);
    return text;
  }

  std::string value(int depth) {
    if (depth == 0 || below(4) == 0)
      return oneOf({"id", "n", "carried", "threadIdx.y", "blockIdx.x",
                    "blockDim.x * gridDim.y", "3U", loops ? "k" : "id"});
    if (readsOutputs && below(3) == 0)
      return "U(" +
             fill(oneOf({"words[CELL(0)]", "words[CELL($)]", "bytes[CELL($)]",
                         "longs[ROW($)]"}),
                  0) +
             ")";
    return fill(oneOf({"($ + $)", "($ * $)", "($ ^ $)", "($ >> 3)",
                       "in[$ % 64]", "U(float($ % 999) * 0.37F + float(n))"}),
                depth - 1);
  }

  /// Each array is indexed in one way, or two threads might share a cell.
  std::string store() {
    if (hasAtomics && below(3) == 0)
      return fill(oneOf({"atomicAdd(&bins[$ % 8], $);",
                         "atomicMax(&bins[8 + $ % 4], $);",
                         "atomicXor(&variable, $);"}));
    if (readsOutputs && below(3) == 0)
      return fill(oneOf({"words[CELL($)] += $;", "scattered[to[owner]] ^= $;",
                         "words[CELL(0)] *= $;", "bytes[CELL($)] -= $;"}));
    return fill(oneOf(
        {"words[CELL($)] = $;", "words[CELL(0)] = $;", "bytes[CELL($)] = $;",
         "shorts[ROW($)] = $;", "longs[ROW($)] = L($) << 29;",
         "scattered[to[owner]] = $;", "vectors[CELL($)] = {n, id, 1, $};",
         "records[owner] = {n, {7, 8}, $};", "records[owner] = {};",
         "reinterpret_cast<short *>(&words[CELL($)])[1] = $;"}));
  }

  std::string statement(int depth) {
    switch (below(depth < 2 ? 6 : 4)) {
    case 0:
      return fill("carried += $;");
    case 4: {
      std::string text = fill(oneOf({"if ($ % 3) ", "if ($ < $) "}), 1);
      return text + block(depth + 1);
    }
    case 5: {
      std::string text = oneOf({"for (U k = 0; k < n; ++k) ",
                                "for (U k = id % 4; k < n; k += 2) ",
                                "for (int k = n; k > 0; --k) "});
      ++loops;
      text += block(depth + 1);
      --loops;
      return text;
    }
    default:
      return store();
    }
  }

  std::string block(int depth) {
    std::string text = "{\n";
    for (size_t count = 1 + below(2); count; --count)
      text += statement(depth) + "\n";
    return text + "}\n";
  }

  std::mt19937 random;
  bool readsOutputs = false, hasAtomics = false;
  unsigned loops = 0;
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  Generator generator(std::strtoul(argv[1], nullptr, 10));
  std::puts("#include \"oracle.h\"");
  for (unsigned long i = 0; i < std::strtoul(argv[2], nullptr, 10); ++i)
    std::printf("KERNEL(k%lu, %s)\n", i, generator.kernel().c_str());
}
