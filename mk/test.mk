# Tests, benchmarks and linters.

ONLY ?= *
FUZZ_SECONDS ?= 1
TEST_MODULES := tests/node_modules/.package-lock.json
UNIT_TESTS := $(patsubst tests/unit/%.c,$(SANITIZED)/tests/%,$(wildcard tests/unit/$(ONLY)_test.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(SANITIZED)/tests/%,$(wildcard tests/fuzz/$(ONLY)_fuzz.c))

# GLib's own allocator would hide leaks and overruns from ASan.
SANITIZER_ENV := G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1
ON_SANITIZED := COVEY_BIN="$(CURDIR)/$(SANITIZED)/bin"

.PHONY: test test-unit fuzz test-e2e test-browser test-live test-compose test-conformance bench
.PHONY: test-faults test-planted test-coding-agents test-packages release-stack sanitized-stack
.PHONY: test-threads test-soak
.PHONY: test-limits test-trials test-capped test-waits test-schema

test: ## Run the unit, fuzz, end-to-end and browser tests
	@tests/run-suites test-unit fuzz test-e2e+test-browser

test-unit: test-packages ## Run the C tests under ASan and UBSan; ONLY=sse picks one
	@$(BUILD) SANITIZE=1 programs $(UNIT_TESTS)
	@$(SANITIZER_ENV) tests/unit/run $(UNIT_TESTS)

fuzz: test-packages ## Run each fuzzer for FUZZ_SECONDS (1); ONLY=sse picks one
	@$(BUILD) SANITIZE=1 programs $(FUZZERS)
	@$(SANITIZER_ENV) tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

test-e2e: sanitized-stack ## Test the API and the CLI through nginx, on sanitized services
	@cd tests && $(ON_SANITIZED) npm run --silent e2e

test-browser: release-stack ## Test the web app in Chromium
	@cd tests && npm run --silent browser

test-faults: release-stack ## Run the fault campaign and its checker; SEED, FAULTS (200), MESSAGES (100000)
	@tests/campaign/run

test-planted: release-stack ## Plant bugs in a copy of Covey, and see the campaign's checker catch each; ONLY=name
	@cd tests && npx tsx campaign/planted/main.ts '$(ONLY)'

test-threads: release-stack ## The end-to-end tests under ThreadSanitizer; FILES="e2e/a.test.ts" picks some
	@$(BUILD) SANITIZE=threads programs
	@cd tests && COVEY_BIN="$(CURDIR)/$(THREADED)/bin" \
	    threads/run $(or $(FILES),threads/*.test.ts e2e/*.test.ts faults/*.test.ts)

test-soak: release-stack ## See that nothing grows over TURNS (200,000) turns on the release build
	@cd tests && npx tsx --test --test-reporter=spec soak/*.test.ts

test-limits: ## Try limits from both sides, under caps on CPU time and memory
	@tests/run-suites test-trials test-capped

test-trials: release-stack
	@cd tests && MEMORY_CAP_MIB=4096 \
	    npx tsx --test --test-concurrency=1 --test-reporter=spec limits/*.test.ts

# The end-to-end files that try a limit which tests/limits does not.
CAPPED := faults/guessing faults/workers $(addprefix e2e/,backends backup bounds compaction \
    conventions delegation discord events extensions files heartbeats limits mcp-server missions \
    nginx retries runs sandbox schedules sso stop swarm-messages swarm-msg swarm-state waves webhooks)
test-capped: release-stack
	@cd tests && MEMORY_CAP_MIB=2048 npx --call './run-files 2 $(CAPPED:=.test.ts)'

WAITS = limits/waits/*.test.ts $(if $(LONG),limits/waits/hour.slow.ts)
test-waits: release-stack ## Wait out the limits on time, in 12 minutes; LONG=1 adds those of up to an hour
	@deploy/install-packages test-waits
	@cd tests && npx tsx --test --test-concurrency=16 --test-reporter=spec $(WAITS)

test-schema: release-stack ## As root: run Schemathesis on every operation; OPERATIONS, EXAMPLES (25), SEED
	@deploy/install-packages test-schema
	@tests/schema/run

test-live: release-stack ## Chat in Chromium with the real model at LIVE_URL (LIVE_MODEL, LIVE_KEY)
	@cd tests && npm run --silent live

test-compose: release-stack ## Build the images, and test Covey in containers
	@tests/compose/run

test-conformance: release-stack ## Run MCP's official suite on Covey as server and client; needs Node.js 22
	@node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' \
	    || { echo "The suite needs Node.js 22 or later, first in PATH." >&2; exit 1; }
	@$(BUILD) tests/conformance/node_modules/.package-lock.json
	@cd tests && npm run --silent conformance

# Off the sandbox's PATH, so that other tests find none of them installed.
test-coding-agents: export CODING_AGENTS_PREFIX := /usr/local/lib/covey-trial
test-coding-agents: release-stack ## As root: install the five real coding agents, and try each in the sandbox
	@PREFIX=$$CODING_AGENTS_PREFIX deploy/install-coding-agents claude-code codex gemini-cli opencode goose
	@cd tests && npx tsx --test --test-reporter=spec agents/*.test.ts

bench: release-stack ## Measure the release build
	@cd tests && npm run --silent bench

test-packages:
	@deploy/install-packages run test

release-stack: test-packages
	@$(BUILD) everything $(TEST_MODULES)

sanitized-stack: release-stack
	@$(BUILD) SANITIZE=1 programs
