.PHONY: fuzz-wire

FUZZTIME ?= 2m

fuzz-wire: ## Fuzz the wire frames and the JSON check for FUZZTIME each
	go test -run '^$$' -fuzz FuzzFrames -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./api/wire
	go test -run '^$$' -fuzz FuzzCheckJSON -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./api
