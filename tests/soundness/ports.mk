# Builds digests.cpp in other ways, and requires what the test preset's build prints. `.ci/run ports`
# installs the tools, builds that reference, and then runs this from the top of the repository.
# one_in=N runs one case in N.

built := unoptimized native clang-serial clang-native eigen5 wide aarch64
emulated := sse2 avx2

harmless_fast_math := -ffp-contract=fast -fno-math-errno -fno-trapping-math
compiler.unoptimized := g++ -O0 -fopenmp
compiler.native := g++ -O3 -fopenmp -march=native $(harmless_fast_math)
compiler.clang-serial := clang++ -O2
compiler.clang-native := clang++ -O3 -fopenmp -march=native $(harmless_fast_math)
compiler.eigen5 := g++ -O2 -fopenmp -isystem build/newest-packages/include/eigen3
compiler.wide := g++ -O1 -fopenmp -Itests/soundness/wide '-D__builtin_cpu_supports(feature)=1'
compiler.aarch64 := aarch64-linux-gnu-g++ -O2 -fopenmp

emulator.aarch64 := qemu-aarch64 -L /usr/aarch64-linux-gnu
emulator.sse2 := qemu-x86_64 -cpu qemu64
emulator.avx2 := qemu-x86_64 -cpu max

reference := build/test/tests/covey_digests
out := build/ports
one_in := 1
txt := $(one_in).txt
sources := $(addprefix soundness/,centroid_features density_and_metric_features digests inputs) \
  support/generators
flags := -std=c++20 -Wno-psabi -Iinclude -Itests -isystem /usr/include/eigen3 -MMD -MP

.PHONY: all refusals $(built) $(emulated)
.DELETE_ON_ERROR:

all: refusals $(built) $(emulated)

$(built) $(emulated): %: $(out)/reference.$(txt) $(out)/%.$(txt)
	@diff $^ >$(out)/$@.diff || { head $(out)/$@.diff; echo "$@ differs: see $(out)/$@.diff"; exit 1; }
	@echo "$@: the same bits in $$(wc -l <$<) digests"

$(out)/reference.$(txt): $(reference)
	@mkdir -p $(@D)
	$< $(one_in) --every-set >$@

$(emulated:%=$(out)/%.$(txt)): $(out)/%.$(txt): $(reference)
	@mkdir -p $(@D)
	$(emulator.$*) $< $(one_in) >$@

$(built:%=$(out)/%.$(txt)): $(out)/%.$(txt): $(out)/%/digests
	$(emulator.$*) $< $(one_in) --every-set >$@

define port_rules
$(out)/$(1)/digests: $(sources:%=$(out)/$(1)/%.o)
	@$(compiler.$(1)) $$^ -pthread -o $$@

$(out)/$(1)/%.o: tests/%.cpp
	@mkdir -p $$(@D)
	$(compiler.$(1)) $$(flags) -c $$< -o $$@
endef
$(foreach port,$(built),$(eval $(call port_rules,$(port))))

# The inputs must be the same everywhere, and their generators do not guard their products.
$(built:%=$(out)/%/support/generators.o): flags += -ffp-contract=off

refusals:
	tests/soundness/refusals.sh

-include $(wildcard $(out)/*/*/*.d)
