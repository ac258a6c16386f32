#include "report/page.h"

#include "subcommand.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

#if __has_include(<kainjow/mustache.hpp>)

#include <kainjow/mustache.hpp>

namespace mustache = kainjow::mustache;

namespace ckpt::tool {

static const StringMap<StringRef> Templates = {
#include "pages.inc"
};

static mustache::data convert(const json::Value &Value) {
  if (const json::Object *Object = Value.getAsObject()) {
    mustache::data Fields;
    for (const auto &[Key, Field] : *Object)
      Fields.set(Key.str(), convert(Field));
    return Fields;
  }
  if (const json::Array *Array = Value.getAsArray()) {
    mustache::list Items;
    for (const json::Value &Item : *Array)
      Items.push_back(convert(Item));
    return Items;
  }
  if (std::optional<StringRef> Text = Value.getAsString())
    return Text->str();
  if (std::optional<int64_t> Integer = Value.getAsInteger())
    return std::to_string(*Integer);
  if (std::optional<double> Number = Value.getAsNumber())
    return formatv("{0:f2}", *Number).str();
  return Value.getAsBoolean().value_or(false);
}

Expected<std::string> renderPage(StringRef Name, const json::Value &Values) {
  mustache::data Data = convert(Values);
  Data.set("body",
           mustache::partial([=] { return Templates.lookup(Name).str(); }));
  mustache::mustache Frame(Templates.lookup("frame.html").str());
  std::string Page = Frame.render(Data);
  if (!Frame.is_valid())
    return makeError(Name + ": " + Frame.error_message());
  return Page;
}

} // namespace ckpt::tool

#else

Expected<std::string> ckpt::tool::renderPage(StringRef, const json::Value &) {
  return makeError("this ckpt cannot make pages, since it was built without "
                   "kainjow/mustache.hpp");
}

#endif
