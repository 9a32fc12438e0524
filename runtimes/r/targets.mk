.PHONY: test-setup-r conformance-r fuzz-r

FUZZTIME ?= 2m

test-setup:: test-setup-r

test-setup-r: ## Install R where the tests look for it
	@command -v npm >/dev/null || deploy/apt-install.sh npm
	go test -count 1 -timeout 30m -run '^TestCases$$' ./runtimes/r

conformance:: conformance-r

conformance-r: ## Run R's stats examples here and in webR under Node, and compare them
	go test -count 1 -timeout 60m -tags conformance ./test/conformance/r

fuzz-r: ## Fuzz the reader of R's values and the JSON parser for FUZZTIME each
	go test -run '^$$' -fuzz FuzzWalk -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./runtimes/r/sexp
	go test -run '^$$' -fuzz FuzzEcho -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./runtimes/r

tools::
	Rscript -e 'library(lintr)' 2>/dev/null || deploy/apt-install.sh r-cran-lintr

lint::
	Rscript runtimes/r/lint.R
