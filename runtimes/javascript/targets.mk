.PHONY: guest-javascript conformance-javascript fuzz-sandbox

FUZZTIME ?= 2m
PETRI_BUILD_DIR ?= $(CURDIR)/build
NODE_TOOLS := test/lint/node_modules/.bin
SANDBOX_C := $(wildcard runtimes/guestkit/*.h runtimes/javascript/guest/*.[ch] runtimes/javascript/guest/*/*.[ch] runtimes/wasm/testdata/*.c test/workloads/scripts/*.c)

guests:: guest-javascript
	runtimes/wasm/testdata/build.sh

guest-javascript: ## Rebuild QuickJS, and run its own tests in the sandbox
	runtimes/javascript/guest/build.sh
	$(MAKE) conformance-javascript

conformance:: conformance-javascript

conformance-javascript:
	test -d $(PETRI_BUILD_DIR)/src/quickjs || runtimes/javascript/guest/build.sh
	QUICKJS_TESTS=$(PETRI_BUILD_DIR)/src/quickjs/tests go test -count 1 -tags conformance -run OwnTests -v ./runtimes/javascript

fuzz-sandbox: ## Fuzz the rewriter and JavaScript's JSON reader and writer for FUZZTIME each
	go test -run '^$$' -fuzz FuzzBehaviour -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./runtimes/rewrite
	go test -run '^$$' -fuzz FuzzBinary -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./runtimes/rewrite
	go test -run '^$$' -fuzz FuzzEcho -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./runtimes/javascript

tools::
	command -v npm >/dev/null || deploy/apt-install.sh npm
	command -v clang-format-19 >/dev/null || deploy/apt-install.sh clang-format-19
	command -v cppcheck >/dev/null || deploy/apt-install.sh cppcheck
	test -x $(NODE_TOOLS)/eslint || npm install --prefix test/lint --no-audit --no-fund --no-package-lock

lint::
	git ls-files -z '*.js' '*.mjs' | xargs -0 $(NODE_TOOLS)/eslint --config test/lint/eslint.config.mjs
	$(NODE_TOOLS)/tsc --noEmit --strict --lib es2023 --typeRoots none runtimes/typescript/petri.d.ts
	clang-format-19 --dry-run --Werror $(SANDBOX_C)
	cppcheck --quiet --error-exitcode=1 --language=c --enable=warning --include=runtimes/guestkit/host.h $(SANDBOX_C)
