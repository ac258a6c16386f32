#include "catalog.h"

#include <llvm/ADT/Twine.h>

namespace bench {

llvm::ArrayRef<Sort> allSorts() {
  static constexpr Sort sorts[] = {
#define SORT(name, size, scratch) {#name, size},
#include "sorts/sorts.def"
  };
  return sorts;
}

llvm::ArrayRef<Choice> allInputs() {
  static constexpr Choice inputs[] = {{"random", "random input"},
                                      {"sorted", "sorted input"},
                                      {"reversed", "reversed input"},
                                      {"nearly", "nearly sorted input"}};
  return inputs;
}

llvm::ArrayRef<Choice> allRegions() {
  static constexpr Choice regions[] = {
      {"iteration", "One region per outer iteration"},
      {"whole", "One region for the whole sort"}};
  return regions;
}

llvm::ArrayRef<Size> allSizes() {
  // Tiny sizes are not powers of two, so that they leave loop remainders.
  static constexpr Size sizes[] = {
      {"usual", 1}, {"large", 10}, {"tiny", 1.0 / 50}};
  return sizes;
}

llvm::ArrayRef<Variant> allVariants() {
  static constexpr Variant variants[] = {
      {"plain", "plain", Role::baseline, "", ""},
      {"none", "no-opt", Role::ckpt, "plain", "#c6dbef"},
      {"inline", "+inline", Role::ckpt, "plain", "#9ecae1"},
      {"hoist", "+hoist", Role::ckpt, "plain", "#6baed6"},
      {"aggregate", "+aggregate", Role::ckpt, "plain", "#3182bd"},
      {"rbe", "+rbe", Role::ckpt, "plain", "#08306b"},
      {"gcc-plain", "gcc-plain", Role::baseline, "", ""},
      {"gcc-tm", "gcc-tm", Role::peer, "gcc-plain", "#d55e00"},
      {"copy", "copy", Role::peer, "plain", "#e6b422"},
      {"mprotect", "mprotect", Role::peer, "plain", "#009e73"},
      {"fork", "fork", Role::peer, "plain", "#999999"}};
  return variants;
}

int Scenario::elements(const Sort &sort) const {
  return static_cast<int>(sort.usualElements * size->scale);
}

std::string Scenario::name() const {
  return (region->name + "/" + input->name + "/" + size->name).str();
}

std::string Scenario::description() const {
  return (region->description + ", " + input->description + ", " + size->name +
          " size")
      .str();
}

} // namespace bench
