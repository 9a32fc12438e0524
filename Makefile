# `make help` lists the targets. Each area adds its own in a targets.mk.

.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

# The same for the product and its tests, so that both share one compilation of everything.
export CGO_ENABLED := 0

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT_HOME := $(HOME)/.cache/petri-tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
export PATH := $(GOLANGCI_LINT_HOME)/bin:$(PATH)

.PHONY: help build postgres test-setup test test-data lint tools demo chaos guests conformance

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / && !seen[$$1]++ { printf "  %-22s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/petri
	go build -o bin/petri ./cmd/petri

postgres: ## Install a Postgres server if there is none
	@deploy/install-postgres.sh

demo: postgres build ## Start Petri, run a batch over two scripts, and stop
	@docs/examples/demo/run.sh bin/petri

test-setup:: postgres ## Install what the tests need

test: test-setup ## Run every test that needs no outside data
	go test -timeout 30m ./...

test-data: test-setup ## Run the tests on outside data: make test-data DATA=DIR
	@test -d "$(DATA)" || { echo "name the folder that holds jsonlogic/ and multispeq/: make test-data DATA=DIR" >&2; exit 2; }
	@for dir in $$(grep -rl --include='*_test.go' '^//go:build.*outsidedata' . | xargs -n1 dirname | sort -u); do \
		tests=$$(grep -l '^//go:build.*outsidedata' $$dir/*_test.go | xargs sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' | paste -sd '|' -); \
		PETRI_TEST_DATA="$$(cd "$(DATA)" && pwd)" go test -timeout 30m -tags outsidedata -run "^($$tests)$$" $$dir; \
	done

chaos: postgres ## Take 200,000 items through 30 faults; ARGS='-seed N' repeats a run
	go test -count 1 -timeout 30m -v ./test/chaos -items 200000 -faults 30 -seed 0 $(ARGS)

tools:: ## Install the linters
	test -x $(GOLANGCI_LINT_HOME)/bin/golangci-lint || if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(GOLANGCI_LINT_HOME) --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN=$(GOLANGCI_LINT_HOME)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi
	command -v shellcheck >/dev/null || deploy/apt-install.sh shellcheck

lint:: ## Run the linters, which `make tools` installs
	golangci-lint run --build-tags outsidedata,conformance,soak ./...
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR

guests:: ## Rebuild the embedded interpreters from source

conformance:: ## Run the interpreters' own test suites in the sandbox

include $(wildcard */targets.mk */*/targets.mk)
