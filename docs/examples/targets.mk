.PHONY: example-tools

test-setup:: example-tools

# The end-to-end tests run the examples.
example-tools:
	@command -v curl >/dev/null && $${PYTHON:-/usr/bin/python3} -c 'import pandas' 2>/dev/null || deploy/apt-install.sh curl python3-pandas

lint::
	mypy --strict --ignore-missing-imports --cache-dir /dev/null docs/examples/pipeline
