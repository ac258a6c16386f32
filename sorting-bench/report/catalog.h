// The sorts, inputs, sizes, regions and variants that can be measured.
#ifndef SORTING_BENCH_REPORT_CATALOG_H
#define SORTING_BENCH_REPORT_CATALOG_H

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace bench {

struct Sort {
  llvm::StringRef name;
  int usualElements;
};

/// An input order, or a kind of region.
struct Choice {
  llvm::StringRef name;
  llvm::StringRef description;
};

struct Size {
  llvm::StringRef name;
  double scale;
};

enum class Role { baseline, ckpt, peer };

struct Variant {
  llvm::StringRef name; ///< Also the file name of its worker.
  llvm::StringRef label;
  Role role;
  llvm::StringRef baseline; ///< The plain sort from the same compiler.
  llvm::StringRef colour;
};

llvm::ArrayRef<Sort> allSorts();
llvm::ArrayRef<Choice> allInputs();
llvm::ArrayRef<Choice> allRegions();
llvm::ArrayRef<Size> allSizes();
llvm::ArrayRef<Variant> allVariants();

/// The conditions that the sorts in one table share.
struct Scenario {
  const Choice *region;
  const Choice *input;
  const Size *size;

  int elements(const Sort &sort) const;
  /// "iteration/random/usual"
  std::string name() const;
  std::string description() const;
};

} // namespace bench

#endif // SORTING_BENCH_REPORT_CATALOG_H
