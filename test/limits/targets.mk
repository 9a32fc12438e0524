.PHONY: limits

limits: test-setup ## On Linux: test every limit, the heavy ones too; ONLY=REGEXP picks some tests
	go test -count 1 -timeout 60m -v -run '$(ONLY)' ./test/limits -heavy
