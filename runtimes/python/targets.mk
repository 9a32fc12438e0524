.PHONY: guest-python conformance-python native-python

PYTHON_SHIM := $(wildcard runtimes/python/guest/shim/*.[ch] runtimes/python/guest/shim/include/*.h)
PYTHON_SHIM_CXX := $(wildcard runtimes/python/guest/*/*.cc)

guests:: guest-python

guest-python: ## Rebuild the Python images; needs Debian and micromamba
	runtimes/python/guest/build.sh

conformance:: conformance-python

conformance-python: ## Run CPython's, numpy's, pandas's and scipy's tests in the sandbox; ARGS='-only REGEXP -all'
	staged=$$(test/conformance/python/stage.sh); go run ./test/conformance/python -staged "$$staged" $(ARGS)

test-data: native-python

native-python:
	$${PYTHON:-/usr/bin/python3} -c 'import scipy' 2>/dev/null || deploy/apt-install.sh python3-numpy python3-scipy

tools::
	command -v flake8 >/dev/null && command -v mypy >/dev/null || deploy/apt-install.sh flake8 mypy

lint::
	git ls-files -z '*.py' '*.pyi' | xargs -0 flake8 --config runtimes/python/lint.cfg
	mypy --config-file runtimes/python/lint.cfg runtimes/python/guest/{lib,tools} test/conformance/python test/peers/fork.py
	shellcheck runtimes/python/guest/tools/{cc,fortran}
	clang-format-19 --dry-run --Werror $(PYTHON_SHIM) $(PYTHON_SHIM_CXX)
	cppcheck --quiet --error-exitcode=1 --enable=warning --library=python --inline-suppr \
		--include=runtimes/guestkit/host.h $(filter %.c,$(PYTHON_SHIM)) $(PYTHON_SHIM_CXX)
