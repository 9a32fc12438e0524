.PHONY: dist archive scan-tools scan scan-check install-check offline soak

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
THIS_PLATFORM := $(shell go env GOOS)/$(shell go env GOARCH)
THIS_RELEASE := dist/petri-$(subst /,-,$(THIS_PLATFORM))

GOVULNCHECK_VERSION := 1.10.0
GRYPE_VERSION := 0.110.0
GOVULNCHECK_HOME := $(HOME)/.cache/petri-tools/govulncheck-$(GOVULNCHECK_VERSION)
GRYPE_HOME := $(HOME)/.cache/petri-tools/grype-$(GRYPE_VERSION)
scan scan-check: export PATH := $(GOVULNCHECK_HOME)/bin:$(GRYPE_HOME)/bin:$(PATH)

dist: ## Build archives, with notices and an SBOM, for PLATFORMS
	go run ./deploy/dist $(PLATFORMS)

archive:
	go run ./deploy/dist $(THIS_PLATFORM)

scan-tools: ## Install govulncheck and Grype
	test -x $(GOVULNCHECK_HOME)/bin/govulncheck || \
		GOBIN=$(GOVULNCHECK_HOME)/bin go install golang.org/x/vuln/cmd/govulncheck@v$(GOVULNCHECK_VERSION)
	test -x $(GRYPE_HOME)/bin/grype || if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(GRYPE_HOME) --channel conda-forge grype=$(GRYPE_VERSION); \
	else \
		GOBIN=$(GRYPE_HOME)/bin go install github.com/anchore/grype/cmd/grype@v$(GRYPE_VERSION); \
	fi

scan: scan-tools archive ## Look for known vulnerabilities; GO_VULN_DB=DIR and GRYPE_DB=FILE name local databases
	deploy/scan.sh $(THIS_RELEASE)/sbom.cdx.json

scan-check: scan-tools archive ## Show with made-up databases that the scan knows each component, and can fail
	command -v sqlite3 >/dev/null && command -v jq >/dev/null || deploy/apt-install.sh sqlite3 jq
	test/release/scan.sh $(THIS_RELEASE)/sbom.cdx.json

install-check: postgres ## Use HEAD as an archive and through `go install`, as a user who is not root
	test/release/install.sh

offline: postgres archive ## As root on Linux: run all six languages from an archive with no network
	test/release/offline.sh $(THIS_RELEASE).tar.gz

soak: test-setup ## On Linux: run a mixed load for 10 minutes, and check that nothing grows
	go test -count 1 -timeout 30m -v -tags soak ./test/soak
