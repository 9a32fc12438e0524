.PHONY: bench-jsonlogic fuzz-jsonlogic fuzz-helpers

FUZZTIME ?= 2m

ifeq ($(ONLY),)
bench: bench-jsonlogic
endif

bench-jsonlogic: ## Time JSONLogic, in one process, beside diegoholiveira/jsonlogic
	go run -C test/peers/jsonlogic .

fuzz-jsonlogic: ## Fuzz the JSONLogic evaluator for FUZZTIME
	go test -run '^$$' -fuzz FuzzRule -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./runtimes/jsonlogic

fuzz-helpers: ## Fuzz the helper library and its decoder for FUZZTIME
	go test -run '^$$' -fuzz FuzzCall -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./runtimes/helpers

lint::
	cd test/peers/jsonlogic && golangci-lint run ./...
