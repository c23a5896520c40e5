#include "soundness/allocations.hpp"

#include <atomic>
#include <cstddef>
#include <new>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace covey::test {
namespace {

Shortage planned_shortage;
std::atomic<bool> is_watching = false;
std::atomic<Index> allocation_count = 0;

bool is_in_parallel_region() {
#ifdef _OPENMP
  return omp_in_parallel() != 0;
#else
  return false;
#endif
}

bool next_allocation_fails() {
  if (!is_watching || (planned_shortage.is_parallel_only && !is_in_parallel_region())) return false;
  const Index place = allocation_count++ - planned_shortage.first;
  return place >= 0 && place < planned_shortage.count;
}

}  // namespace

AllocationWatch::AllocationWatch(Shortage shortage) {
  planned_shortage = shortage;
  allocation_count = 0;
  is_watching = true;
}

AllocationWatch::~AllocationWatch() { is_watching = false; }

Index AllocationWatch::count() { return allocation_count; }

void* real_new(std::size_t bytes) asm("__real__Znwm");
void* watched_new(std::size_t bytes) asm("__wrap__Znwm");
void* real_malloc(std::size_t bytes) asm("__real_malloc");
void* watched_malloc(std::size_t bytes) asm("__wrap_malloc");

void* watched_new(std::size_t bytes) {
  if (next_allocation_fails()) throw std::bad_alloc();
  return real_new(bytes);
}

void* watched_malloc(std::size_t bytes) {
  return next_allocation_fails() ? nullptr : real_malloc(bytes);
}

}  // namespace covey::test
