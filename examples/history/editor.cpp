// An editor's undo and redo. Each command is a callback that changes the
// document in any way that it likes. None of them has an inverse.

#include <ckpt/history.hpp>

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

class Editor {
public:
  Editor() {
    edit("add",
         [](Lines &lines, const std::string &text) { lines.push_back(text); });
    edit("sort",
         [](Lines &lines, auto &) { std::sort(lines.begin(), lines.end()); });
    // If a line is missing, the exception undoes the deletions before it.
    edit("delete", [](Lines &lines, const std::string &numbers) {
      for (char digit : numbers) {
        lines.at(digit - '1').clear();
        lines.erase(lines.begin() + (digit - '1'));
      }
    });
    callbacks["undo"] = [this](auto &) { history.undo(); };
    callbacks["redo"] = [this](auto &) { history.redo(); };
    history.include(lines);
    history.set_limits(/*steps=*/100);
  }

  void handle(const std::string &command, const std::string &argument) {
    try {
      callbacks.at(command)(argument);
    } catch (const std::out_of_range &) {
      std::cout << "error, ";
    }
    std::cout << command << ':';
    for (const std::string &line : lines)
      std::cout << ' ' << line;
    std::cout << '\n';
  }

private:
  using Lines = std::vector<std::string>;

  void edit(const char *command, void (*change)(Lines &, const std::string &)) {
    callbacks[command] = [this, change](const std::string &argument) {
      history.record([&] { change(lines, argument); });
    };
  }

  Lines lines;
  ckpt::History history; // It comes after the lines, so that they outlive it.
  std::map<std::string, std::function<void(const std::string &)>> callbacks;
};

/// Reads one command from each line, such as "add pear", "delete 21" or "undo".
int main() {
  Editor editor;
  for (std::string line; std::getline(std::cin, line);) {
    size_t space = std::min(line.find(' '), line.size());
    editor.handle(line.substr(0, space),
                  line.substr(std::min(space + 1, line.size())));
  }
}
