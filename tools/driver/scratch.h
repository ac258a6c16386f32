// Temporary files that last as long as the driver does.
#ifndef CKPT_TOOLS_DRIVER_SCRATCH_H
#define CKPT_TOOLS_DRIVER_SCRATCH_H

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace ckpt::driver {

class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (!folder.empty())
      std::filesystem::remove_all(folder, ignored);
  }

  bool isEmpty() const { return count == 0; }

  std::string newPath() {
    if (folder.empty()) {
      std::string name = std::filesystem::temp_directory_path() / "ckpt-XXXXXX";
      if (!mkdtemp(name.data()))
        throw std::system_error(errno, std::generic_category(),
                                "cannot create " + name);
      folder = name;
    }
    return folder / std::to_string(count++);
  }

private:
  std::filesystem::path folder;
  int count = 0;
};

} // namespace ckpt::driver

#endif
