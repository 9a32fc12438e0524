.PHONY: test-setup-r conformance-r fuzz-r

FUZZTIME ?= 2m

test-setup:: test-setup-r

test-setup-r: ## Install R where the tests look for it
	go test -count 1 -timeout 30m -run '^TestCases$$' ./runtimes/r
