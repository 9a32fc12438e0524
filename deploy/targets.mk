.PHONY: dist scan offline soak

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
THIS_PLATFORM := $(shell go env GOOS)/$(shell go env GOARCH)
THIS_RELEASE := dist/petri-$(subst /,-,$(THIS_PLATFORM))

dist: ## Build archives, with notices and an SBOM, for PLATFORMS
	go run ./deploy/dist $(PLATFORMS)

scan: ## Look for known vulnerabilities in the Go code and in everything that the SBOM lists
	go run ./deploy/dist $(THIS_PLATFORM)
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/petri
	go run github.com/anchore/grype/cmd/grype@v0.121.3 --only-fixed --fail-on medium sbom:$(THIS_RELEASE)/sbom.cdx.json

offline: postgres ## As root on Linux: run all six languages from an archive with no network
	go run ./deploy/dist $(THIS_PLATFORM)
	test/offline.sh $(THIS_RELEASE).tar.gz

soak: test-setup ## On Linux: run a mixed load for 10 minutes, and check that nothing grows
	go test -count 1 -timeout 30m -v -tags soak ./test/soak
