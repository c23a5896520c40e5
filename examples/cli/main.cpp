#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string_view>

#include "arguments.hpp"
#include "run.hpp"

int main(int argc, char** argv) try {
  // A write past the limit on file size is then an error like a full disk, and not the end.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const auto parsed = covey::cli::parse_arguments(argc, argv);
  if (const auto* status = std::get_if<covey::cli::ExitStatus>(&parsed)) return *status;
  return covey::cli::run_command(std::get<covey::cli::Request>(parsed));
} catch (const std::bad_alloc&) {
  std::cerr << "covey: out of memory\n";
  return covey::cli::failure;
} catch (const std::exception& error) {
  const std::string_view message = error.what();  // The library's have the prefix already.
  std::cerr << (message.starts_with("covey: ") ? "" : "covey: ") << message << '\n';
  return covey::cli::failure;
}
