.PHONY: bench bench-wide bench-peers

bench: test-setup build ## Measure each speed target beside its peer; ONLY=REGEXP picks some
	go run ./test/bench -petri bin/petri -only '$(ONLY)'

bench-wide: test-setup build ## On Linux: measure every language through every interface; ONLY=REGEXP picks cells
	go run ./test/bench -petri bin/petri -wide -only '$(ONLY)'

bench-peers: ## Install the interpreters that `make bench` compares with (Debian, Ubuntu)
	deploy/apt-install.sh nodejs python3-numpy python3-pandas python3-scipy r-base-core r-cran-jsonlite \
		clang-19 lld-19 libclang-rt-19-dev-wasm32 wasi-libc
