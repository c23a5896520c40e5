// The machine's float multiply-add rate on all threads: the ceiling of a dense pass.

#include <array>

#include "workload.hpp"

namespace covey::bench {
namespace {

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

/// Runs independent chains, enough of them to hide the latency. Returns the operations done.
template <class Vector>
[[gnu::always_inline]] inline double multiply_add() {
  constexpr int width = sizeof(Vector) / sizeof(float);
  constexpr int chain_count = 12;
  constexpr int steps = 10'000'000;
  const volatile float unknown = 0.5F;  // So that no two chains are known to be equal.
  std::array<Vector, chain_count> chains{};
#pragma GCC unroll 12
  for (Vector& chain : chains) chain += unknown;
  const Vector factor = Vector{} + unknown;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = chain * factor + factor;
  }
  Vector total{};
#pragma GCC unroll 12
  for (const Vector& chain : chains) total += chain;
  for (int lane = 0; lane < width; ++lane) benchmark::DoNotOptimize(float{total[lane]});
  return 2.0 * width * chain_count * steps;
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double multiply_add_avx512() { return multiply_add<Floats16>(); }
[[gnu::target("avx2,fma")]] double multiply_add_avx2() { return multiply_add<Floats8>(); }
#endif

double multiply_add_widest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_add_avx512();
  if (__builtin_cpu_supports("avx2")) return multiply_add_avx2();
#endif
  return multiply_add<Floats4>();
}

}  // namespace

void fma_peak(benchmark::State& state) {
  double flops = 0;
  for ([[maybe_unused]] auto repeat : state) {
#pragma omp parallel reduction(+ : flops)
    flops += multiply_add_widest();
  }
  state.counters["flops"] = {flops, benchmark::Counter::kIsRate};
}

}  // namespace covey::bench
