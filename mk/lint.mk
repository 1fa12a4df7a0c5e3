# The formatter, the linters and the type checkers.

C_FILES := $(call files,$(C_FOLDERS),%.c %.h)
TIDIED := $(patsubst %,build/tidy/%.ok,$(filter %.c,$(C_FILES)))
SHELL_FILES = $(shell grep -rlE '^\#!/bin/(ba)?sh|^\# shellcheck shell' \
    --exclude-dir=node_modules $(wildcard .ci cli deploy extensions tests))

# The analyzer follows a function's paths for this many steps. Its default, 225,000, takes three
# times as long, nearly all of it on more ways through blocks that it has already seen.
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=40000

.PHONY: format lint lint-packages lint-format lint-c lint-shell lint-web lint-budget lint-tests

format: lint-packages ## Format the C code; FILES="a.c b.h" picks some
	@clang-format -i $(or $(FILES),$(C_FILES))

# The checks themselves take no turn at build/, so tests can run beside them.
lint: lint-packages ## Check formatting, lint all code, check types and the script budget
	@$(BUILD) everything $(TEST_MODULES)
	@$(MAKE) --silent --jobs=$(JOBS) --keep-going lint-format lint-shell lint-web lint-budget lint-tests lint-c

lint-packages:
	@deploy/install-packages run lint

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-c: programs $(TIDIED)

TIDY = clang-tidy --quiet $1 -- $(LANGUAGE_FLAGS) $(ANALYZER_FLAGS) -fno-caret-diagnostics

# The object stands for the file and every header that it includes.
build/tidy/%.c.ok: $(OUT)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "  tidy  $*.c"
	@$(call TIDY,$*.c)
	@touch $@

# Nothing runs gcc's build of a test, so gcc only gives its warnings and lists the headers.
build/tidy/tests/%.c.ok: tests/%.c .clang-tidy
	@mkdir -p $(@D)
	@echo "  tidy  $<"
	@$(CC) $(LANGUAGE_FLAGS) $(WARNINGS) -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(call TIDY,$<)
	@touch $@

-include $(patsubst %.ok,%.d,$(filter build/tidy/tests/%,$(TIDIED)))

lint-shell:
	@shellcheck $(SHELL_FILES)

# Type-aware linting makes much short-lived garbage.
lint-web lint-tests: export NODE_OPTIONS += --max-semi-space-size=64

lint-web: $(WEB)
	@cd web && npm run --silent lint && npm run --silent typecheck

lint-budget: $(WEB) $(TEST_MODULES)
	@cd tests && npx tsx script-budget.ts

lint-tests: $(TEST_MODULES)
	@cd tests && npm run --silent lint
