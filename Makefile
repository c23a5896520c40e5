# A front for the presets in CMakePresets.json.
#
#   make demo                      cluster generated data, and print its metrics and time
#   make test                      build and run the tests
#   make bench [ROWS=regex]        time covey beside its peers; OPTIONS=--help lists more
#   make papers RUN=experiment     reproduce an experiment of docs/sharding.md
#   make bench-large [ROWS=regex]  the same for mini-batch and for streamed points
#   make install [PREFIX=folder]   install the headers and the CMake package
#   make package                   pack the same files into build/install/covey-VERSION.tar.gz

PREFIX ?= /usr/local
require := cmake/require-packages.sh g++ cmake ninja-build libeigen3-dev
build = cmake --preset $(1) --log-level=WARNING && cmake --build --preset $(1)

.PHONY: demo test bench bench-large bench-tools papers install package clean

demo:
	@$(require)
	$(call build,demo)
	build/demo/examples/covey_demo

test:
	@$(require) catch2 zlib1g-dev git libopenmpi-dev openmpi-bin
	$(call build,test)
	ctest --preset test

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

install:
	@$(require)
	cmake --preset install --no-warn-unused-cli
	cmake --install build/install --prefix "$(PREFIX)"

package:
	@$(require)
	cmake --preset install --no-warn-unused-cli
	cpack --preset install

clean:
	rm -rf build
