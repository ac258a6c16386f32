// usage: generate SEED COUNT
// Prints random kernels for oracle.h. They have no race and no undefined
// arithmetic, and each store is tested against the ends of the output.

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
    names = {"x", "x", "y", "z", "threadIdx.x", "blockIdx.x", "a", "b", "n"};
    isWild = below(2);
    return block(0);
  }

private:
  size_t below(size_t limit) { return random() % limit; }
  std::string oneOf(const std::vector<std::string> &all) {
    return all[below(all.size())];
  }

  /// Replaces each `$` with what `part` gives, from left to right.
  template <class Part>
  static std::string fill(const std::string &form, Part part) {
    std::string text;
    for (char c : form)
      text += c == '$' ? part() : std::string(1, c);
    return text;
  }

  /// An unsigned value.
  std::string value(int depth = 2) {
    if (depth == 0 || below(4) == 0)
      return below(5) ? oneOf(names) : oneOf({"1U", "3U", "32U", "100U"});
    std::string form =
        isWild && below(2)
            ? oneOf({"($ * $)",
                     "($ / ($ | 1))",
                     "($ % 7)",
                     "($ >> 5)",
                     "($ >> 1)",
                     "($ & 31)",
                     "($ & -32)",
                     "($ ^ $)",
                     "($ | 4)",
                     "~$",
                     "($ + 0x7ffffff0)",
                     "($ - 0x80000000)",
                     "($ << 27)",
                     "U(int($) / 3)",
                     "U(int($) % 5)",
                     "U(int($) >> 2)",
                     "U(short($))",
                     "U(char($))",
                     "U(size_t($) * 3 >> 32)",
                     "U(long(int($)) >> 31)",
                     "in[$ % 64]",
                     "($ < $ ? $ : $)",
                     "called($)"})
            : oneOf({"($ + $)", "($ + $)", "($ - $)", "($ * 2)", "($ * n + $)",
                     "min($, $)", "U(max(int($), int($)))"});
    return fill(form, [&] { return value(depth - 1); });
  }

  std::string withValues(const std::string &form, int depth = 1) {
    return fill(form, [&] { return value(depth); });
  }

  std::string condition() {
    return withValues(
        oneOf({"$ < $", "int($) < int($)", "int($) >= int($)", "$ <= n",
               "$ == $", "$ != $", "$ < 64", "$ - 5 < 40", "$ < n && $ > b",
               "$ < a || $ > n"}));
  }

  /// `@` is the new variable. Each loop ends within a few hundred iterations.
  std::string loop() {
    return withValues(
        oneOf(
            {"for (U @ = 0; @ < b % 8; ++@)",
             "for (U @ = x; @ < n; @ += threads)",
             "for (int i = x; i < int(n); i += threads) if (U @ = i; true)",
             "for (U @ = $ % 8; @ != 9; ++@)", "for (U @ = 1; @ < n; @ *= 4)",
             "for (U @ = a, end = a + b % 8; @ != end; ++@)",
             "for (U @ = $, left = $ % 4; left; --left, @ += 3)",
             "for (int i = b % 8; i >= int($ % 4); i -= 2) if (U @ = i; true)",
             "for (unsigned char i = a; i > 240; i += 5) if (U @ = i; true)"}),
        0);
  }

  std::string statement(int depth) {
    std::string name = "v" + std::to_string(++serial);
    switch (below(depth < 3 ? 8 : 4)) {
    case 0: {
      std::string text = "[[maybe_unused]] U " + name + " = " + value() + ";";
      names.push_back(name);
      return text;
    }
    case 1:
      return withValues("carried += $;");
    case 2:
      return isWild ? withValues("STORE(carried + $);") : "STORE(x);";
    case 3:
      return withValues(below(2) ? "STORE($);" : "STORE(int($));", 2);
    case 4: {
      std::string text = "if (" + condition() + ") ";
      text += block(depth + 1);
      return below(3) ? text : text + " else " + block(depth + 1);
    }
    case 5:
      if (std::string test = condition(); isWild)
        return "if (" + test + ") " +
               (loops ? oneOf({"break;", "continue;", "return;"}) : "return;");
      [[fallthrough]];
    default: {
      std::string text = below(4) ? "" : "_Pragma(\"unroll 2\") ";
      for (char c : loop())
        text += c == '@' ? name : std::string(1, c);
      names.insert(names.end(), 3, name);
      ++loops;
      text += block(depth + 1);
      --loops;
      names.resize(names.size() - 3);
      return text;
    }
    }
  }

  std::string block(int depth) {
    size_t outer = names.size();
    std::string text = "{\n";
    for (size_t count = 1 + below(3); count; --count)
      text += statement(depth) + "\n";
    if (depth == 0 || below(2))
      text +=
          withValues(isWild && below(2) ? "STORE(carried);\n" : "STORE($);\n");
    names.resize(outer);
    return text + "}";
  }

  std::mt19937 random;
  std::vector<std::string> names;
  bool isWild = false;
  unsigned serial = 0, loops = 0;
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
