#pragma once

// Apart from covey.hpp, since <filesystem> is slow to compile.

#include <filesystem>
#include <string>

#include "covey/io/file.hpp"
#include "covey/sharding/options.hpp"

namespace covey {

/// Checkpoints in one file, which is replaced atomically every `every` iterations. A fit resumes
/// from the file if it exists, and leaves it in place. Only shard 0 needs to reach it.
inline Checkpoints checkpoint_file(const std::filesystem::path& path, int every = 1) {
  const auto load = [path] {
    if (!std::filesystem::exists(path)) return std::string();
    detail::InputFile file(path);
    std::string bytes(file.size(), '\0');
    file.read(0, file.size(), bytes.data());
    return bytes;
  };
  const auto save = [path](const std::string& bytes) {
    detail::AtomicOutputFile file(path);
    file.write(bytes.data(), std::ssize(bytes));
    file.commit();
  };
  return {load, save, every};
}

}  // namespace covey
