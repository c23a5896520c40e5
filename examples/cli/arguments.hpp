#pragma once

#include <variant>

#include "run.hpp"

namespace covey::cli {

/// Gives the status to end with if there is nothing to run: help or a usage error has been printed.
std::variant<Request, ExitStatus> parse_arguments(int argc, char** argv);

}  // namespace covey::cli
