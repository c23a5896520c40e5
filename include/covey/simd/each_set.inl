// Includes the file that COVEY_KERNELS names once for each instruction set, in that set's namespace
// and target region.

// NOLINTBEGIN(modernize-concat-nested-namespaces): a file may open one of its own

namespace covey::simd::baseline {
#include COVEY_KERNELS
}  // namespace covey::simd::baseline

#ifdef __x86_64__

COVEY_BEGIN_AVX2
namespace covey::simd::avx2 {
#include COVEY_KERNELS  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx2
COVEY_END_TARGET

COVEY_BEGIN_AVX512
namespace covey::simd::avx512 {
#include COVEY_KERNELS  // NOLINT(readability-duplicate-include): another target
}  // namespace covey::simd::avx512
COVEY_END_TARGET

#endif

// NOLINTEND(modernize-concat-nested-namespaces)

#undef COVEY_KERNELS
