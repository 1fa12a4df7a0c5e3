# Installing, and the Debian package. deploy/package/ has the scripts.

PREFIX ?= /usr/local
INSTALLER = PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" deploy/package/install

.PHONY: install install-backend uninstall deb test-install

# Under sudo it does not build, which would leave root's files in someone's checkout.
install: $(if $(SUDO_USER),,build) ## Install under PREFIX (/usr/local); DESTDIR stages it
	@$(INSTALLER)

install-backend: ## As root: install only a sandbox, for a Covey on another machine
	@deploy/install-packages backend
	@$(BUILD) build/bin/covey-sandbox $(INSIDE)
	@PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" deploy/package/install-backend

uninstall: ## Remove what install put under PREFIX; settings and data stay
	@$(INSTALLER) --remove

deb: build ## Build a Debian package in build/
	@deploy/install-packages deb
	@deploy/package/build-deb

test-install: ## As root: try the package under systemd, and an install from a clone
	@deploy/install-packages run deb test test-install
	@$(BUILD) $(TEST_MODULES)
	@cd tests && npx tsx --test --test-reporter=spec install/*.test.ts
