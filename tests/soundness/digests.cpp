// Prints a digest of each feature's result on each input. Every build must print the same.
//
//   covey_digests [ONE_IN [--every-set]]
//
// It runs one in so many of the cases, and takes the processor's instruction sets, and one to three
// threads, in turn. With --every-set it runs each case on all the sets, and fails if they differ.

#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

#include "soundness/features.hpp"
#include "soundness/inputs.hpp"

namespace covey::test {
namespace {

template <class T>
std::string outcome(const Feature<T>& feature, Input<T>& input, int turn) {
  const int sets = static_cast<int>(best_instruction_set()) + 1;
  input.instruction_set = static_cast<InstructionSet>(turn % sets);
  input.threads = 1 + (turn + turn / 3) % 3;
  try {
    return std::to_string(feature.run(input));
  } catch (const std::invalid_argument& refusal) {
    return refusal.what();
  }
}

/// Returns whether the instruction sets agree.
template <class T>
bool print_digests(int one_in, int other_sets) {
  const Features<T> features = all_features<T>();
  bool agree = true;
  int first_turn = 0;
  for (auto& inputs : std::array{hard_inputs<T>(), subnormal_inputs<T>(), threaded_inputs<T>()}) {
    for (auto& [name, input] : inputs) {
      std::printf("%s: input: %s\n", name.c_str(),
                  std::to_string(digest_of(input.points, input.weights)).c_str());
      int turn = first_turn++;
      for (const Feature<T>& feature : features) {
        if (++turn % one_in != 0) continue;
        const std::string found = outcome(feature, input, turn);
        std::printf("%s: %s: %s\n", name.c_str(), feature.name.c_str(), found.c_str());
        for (int other = 1; other <= other_sets; ++other) {
          if (outcome(feature, input, turn + other) == found) continue;
          std::printf("  but not on %s\n", covey::name(input.instruction_set).data());
          agree = false;
        }
      }
    }
  }
  return agree;
}

}  // namespace
}  // namespace covey::test

int main(int count, char** arguments) {
  const int one_in = count > 1 ? std::max(1, std::stoi(arguments[1])) : 1;
  const bool every_set = count > 2 && std::string_view(arguments[2]) == "--every-set";
  const int other_sets = every_set ? static_cast<int>(covey::best_instruction_set()) : 0;
  const bool in_float = covey::test::print_digests<float>(one_in, other_sets);
  const bool in_double = covey::test::print_digests<double>(one_in, other_sets);
  return in_float && in_double ? 0 : 1;
}
