#include "covey/simd/dispatch.hpp"

#include "catch.hpp"

namespace covey::test {
namespace {

TEST_CASE("another shared library's copy of a kernel table finds its row kernels") {
  const simd::RowKernels<float>* narrower = nullptr;
  for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
    const simd::Kernels& kernels = simd::kernels_for(static_cast<InstructionSet>(set));
    const simd::Kernels copy = kernels;
    CHECK(&simd::row_kernels_of<float>(copy) == &simd::row_kernels_of<float>(kernels));
    CHECK(&simd::row_kernels_of<float>(copy) != narrower);
    narrower = &simd::row_kernels_of<float>(copy);
  }
}

}  // namespace
}  // namespace covey::test
