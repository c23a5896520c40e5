# A front for the presets in CMakePresets.json.
#
#   make demo                      cluster generated data, print its metrics and time, and plot it
#   make test                      build and run the tests
#   make ports                     compare the bits of other compilers, flags and processors
#   make soundness                 the slow tests, and the sanitizer runs that CI leaves out
#   make fuzz [SECONDS=40]         fuzz the readers of tables, arrays, models and checkpoints
#   make bench [ROWS=regex]        time covey beside its peers; OPTIONS=--help lists more
#   make papers RUN=experiment     reproduce an experiment of docs/sharding.md
#   make bench-large [ROWS=regex]  the same for mini-batch and for streamed points
#   make bench-program             time the program beside pandas and scikit-learn
#   make bench-bindings            time calls from C and Fortran beside those from C++
#   make gpu                       build, check and time the GPU back ends; needs no network
#   make install [PREFIX=folder]   install the headers, the CMake package and the covey program;
#                                  BINDINGS=c or BINDINGS=fortran adds those libraries
#   make package                   pack the headers into build/install/covey-VERSION.tar.gz

PREFIX ?= /usr/local
require := cmake/require-packages.sh g++ cmake ninja-build libeigen3-dev
program_packages := libcli11-dev nlohmann-json3-dev libutf8proc-dev
build = cmake --preset $(1) $(2) --log-level=WARNING --no-warn-unused-cli && cmake --build --preset $(1)
wanted = $(if $(filter $(1),$(BINDINGS)),ON,OFF)

.PHONY: demo test ports soundness fuzz bench bench-large bench-tools bench-program bench-bindings gpu papers install package clean

demo:
	@$(require) libutf8proc-dev
	$(call build,demo)
	build/demo/examples/covey_demo build/demo/clusters.svg

test:
	@$(require) $(program_packages) gfortran libstb-dev catch2 zlib1g-dev git libopenmpi-dev openmpi-bin \
	  ocl-icd-opencl-dev pocl-opencl-icd
	$(call build,test)
	ctest --preset test

ports:
	.ci/run ports newest

soundness:
	.ci/run slow sanitize-threads sanitize-programs

fuzz:
	tests/fuzz/run.sh $(SECONDS)

bench-tools:
	@$(require) libbenchmark-dev libnanoflann-dev python3-venv wordnet-base
	$(call build,bench)
	@cmake/require-python-packages.sh build/peers bench/compare/requirements.txt

bench-large: bench-tools
	PYTHONPATH=bench build/peers/bin/python -m compare.large --rows='$(value ROWS)' $(OPTIONS)

bench: bench-tools
	@test -d build/r || ! command -v micromamba >/dev/null || micromamba create -qy -p build/r -c conda-forge r-dbscan
	PATH="$(CURDIR)/build/r/bin:$$PATH" PYTHONPATH=bench build/peers/bin/python -m compare --rows='$(value ROWS)' $(OPTIONS)

papers:
	@$(require) libbenchmark-dev libnanoflann-dev zlib1g-dev libopenmpi-dev openmpi-bin
	$(call build,bench) --target covey_papers
	cmake/mpirun-here.sh $(if $(filter durut-model ranks,$(RUN)),2,1) build/bench/bench/covey_papers $(RUN)

bench-program:
	@$(require) $(program_packages) python3-venv
	$(call build,program)
	@cmake/require-python-packages.sh build/peers bench/compare/requirements.txt
	PYTHONPATH=bench build/peers/bin/python -m compare.csv_reading build/program/bin/covey build/workloads
	PYTHONPATH=bench build/peers/bin/python -m compare.program_jobs build/program/bin/covey build/workloads

bench-bindings:
	@$(require) gfortran libbenchmark-dev libnanoflann-dev
	$(call build,bench,-DCOVEY_BUILD_FORTRAN=ON) --target covey_bindings_bench
	build/bench/bench/covey_bindings_bench

gpu:
	bench/gpu/run.sh

install:
	$(if $(filter-out c fortran,$(BINDINGS)),$(error BINDINGS is $(BINDINGS); it must be c or fortran))
	@$(require) $(program_packages) $(if $(filter fortran,$(BINDINGS)),gfortran)
	$(call build,program,-DCOVEY_BUILD_C=$(call wanted,c) -DCOVEY_BUILD_FORTRAN=$(call wanted,fortran))
	cmake --install build/program --prefix "$(PREFIX)"

package:
	@$(require)
	cmake --preset install --no-warn-unused-cli
	cpack --preset install

clean:
	rm -rf build
