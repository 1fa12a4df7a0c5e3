# Covey's commands. `make help` lists them; mk/ holds the rules.

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build

JOBS ?= $(shell nproc)
SANITIZED := build/sanitize

# Commands build in a second make: it starts once the packages are there, works in parallel,
# and takes turns with any other build in this checkout. What it makes is readable by all,
# because a Covey started by root runs as another user.
BUILD = umask 022 && mkdir -p build && flock build $(MAKE) --silent --jobs=$(JOBS)

.PHONY: run build everything docs clean help

run: build ## Install what is missing, build, and run Covey until Ctrl-C
	@exec deploy/run

build: ## Build into build/; with SANITIZE=1, under ASan and UBSan into build/sanitize/
	@deploy/install-packages run $(if $(SANITIZE),test)
	@$(BUILD) $(if $(SANITIZE),programs,everything)

include mk/c.mk mk/web.mk mk/install.mk mk/test.mk mk/lint.mk

everything: programs $(WEB)

docs: ## Write the manual's page of settings from their table
	@$(BUILD) programs
	@build/bin/covey-storage settings >docs/configuration.md

clean: ## Remove what was built; Covey's data stays
	rm -rf build web/node_modules tests/node_modules

help: ## List these commands
	@sed -nE 's/^([a-z0-9-]+):.*## /\1\t/p' Makefile mk/{install,test,lint}.mk \
	    | awk -F'\t' '{ printf "make %-16s %s\n", $$1, $$2 }'
