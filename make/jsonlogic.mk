.PHONY: bench-jsonlogic fuzz-jsonlogic fuzz-helpers

FUZZTIME ?= 2m

bench-jsonlogic: ## Time JSONLogic beside diegoholiveira/jsonlogic
	go run -C test/peers/jsonlogic .

fuzz-jsonlogic: ## Fuzz the JSONLogic evaluator for FUZZTIME
	go test -run '^$$' -fuzz FuzzRule -fuzztime $(FUZZTIME) ./runtimes/jsonlogic

fuzz-helpers: ## Fuzz the helper library and its decoder for FUZZTIME
	go test -run '^$$' -fuzz FuzzCall -fuzztime $(FUZZTIME) ./runtimes/helpers

lint::
	cd test/peers/jsonlogic && golangci-lint run ./...
