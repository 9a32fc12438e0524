.PHONY: screenshots

test-setup::
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null || test -d "/Applications/Google Chrome.app" || \
		deploy/apt-install.sh chromium

screenshots: test-setup ## Save each page of the console, light, dark and narrow, in build/screenshots
	PETRI_SCREENSHOTS=$(CURDIR)/build/screenshots go test -count 1 -run TestEveryPage ./dispatcher/console
