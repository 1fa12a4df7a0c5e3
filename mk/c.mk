# The C build. Wildcards find the sources, so a new file needs no line here.

THREADED := build/threads

ifeq ($(SANITIZE),threads)
# tests/threads/ shows ThreadSanitizer what GLib and Jansson do: see wrap.h and containers.h there.
OUT := $(THREADED)
CC := clang
MODE_CFLAGS := -O1 -fsanitize=thread -fno-omit-frame-pointer -fno-pie -gline-tables-only \
    -Wno-unused-variable -include tests/threads/containers.h
MODE_LDFLAGS := -fsanitize=thread -no-pie \
    $(shell sed -nE 's/^WRAP\((\w+)\);/-Wl,--wrap=\1/p' tests/threads/*.c)
MODE_LIBS := -l:libglib-2.0.a -lpcre2-8
else ifdef SANITIZE
# Clang, because libFuzzer needs it and one set of objects then serves every kind of test.
# Not position-independent, because Clang 14's ASan crashes under newer kernels' wider ASLR.
OUT := $(SANITIZED)
CC := clang
MODE_CFLAGS := -O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
    -fno-omit-frame-pointer -fno-pie
MODE_CFLAGS += -gline-tables-only # All that a report needs; for a debugger, add CFLAGS=-g
MODE_CFLAGS += -Wno-unused-variable # Clang 14 says this of scoped locks; gcc checks the rest
MODE_LDFLAGS := -fsanitize=address,undefined -no-pie
else
OUT := build
MODE_CFLAGS := -O2 -D_FORTIFY_SOURCE=3 -fstack-protector-strong -fstack-clash-protection -fPIE
MODE_LDFLAGS := -pie -Wl,-z,relro,-z,now,-z,noexecstack
endif

# pkg-config is asked once, on first use: by then the packages are installed.
LIBRARIES := glib-2.0 jansson libpq libcurl libcrypto hiredis libsodium jose liboath fcgi libedit libbsd libseccomp libxml-2.0 libarchive md4c yaml-0.1 zlib
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = $(eval LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES)))$(LIBRARY_LIBS)

OPENAPI := $(OUT)/openapi.json
LANGUAGE_FLAGS = -std=gnu11 -I. -D_GNU_SOURCE -DOPENAPI_PATH='"$(OPENAPI)"' $(LIBRARY_CFLAGS)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wvla -Wstrict-prototypes -Wformat-security
LINK = $(CC) -pthread $(MODE_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
    -Wl,--as-needed $(MODE_LIBS) $(LIBRARY_LIBS) -lwslay -lunistring -lm

# $(call files,FOLDERS,PATTERNS) lists what matches, at any depth.
files = $(foreach path,$(wildcard $(1:=/*)),$(call files,$(path),$2) $(filter $2,$(path)))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(call files,$1,%.c))

SERVICES := $(patsubst services/%/main.c,$(OUT)/bin/covey-%,$(wildcard services/*/main.c))
CLI := $(if $(wildcard cli/main.c),$(OUT)/bin/covey)
INSIDE := $(OUT)/bin/covey-inside $(OUT)/bin/covey-parse
C_FOLDERS := common services cli tests/unit tests/fuzz tests/threads

# Each program, less its main.c, is also an archive for tests to link. Common comes last.
archive = $(OUT)/lib/lib$(notdir $1).a
ARCHIVED := $(wildcard services/* cli) common
ARCHIVES := $(foreach folder,$(ARCHIVED),$(call archive,$(folder)))
COMMON := $(call archive,common)

.PHONY: programs
programs: $(SERVICES) $(INSIDE) $(CLI) $(OPENAPI)

$(OUT)/obj/%.o: %.c mk/c.mk
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(CC) $(LANGUAGE_FLAGS) $(WARNINGS) -g -pthread $(MODE_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(SANITIZED)/obj/common/service.o: MODE_CFLAGS += -DCHECKS_LEAKS

# The compiler's dependency lists miss what EMBED() brings in.
$(OUT)/obj/common/migrate.o: $(wildcard migrations/*.sql)
$(OUT)/obj/services/storage/skills/shipped.o: $(wildcard skills/*/SKILL.md)
$(OUT)/obj/common/backend/container.o: deploy/container/seccomp.json
$(OUT)/obj/cli/spec.o: $(OPENAPI).lines
$(OUT)/obj/cli/scaffold.o: $(wildcard cli/scaffold/*)
$(OUT)/obj/services/missions/workflows/templates.o: $(wildcard services/missions/workflows/templates/*)

$(OUT)/obj/services/chat/extensions/panels.o: services/chat/extensions/panel.html
$(OUT)/obj/services/chat/search/manual.o: build/manual.txt

# The folder is named so that a page that is removed counts as a change.
build/manual.txt: docs/. $(wildcard docs/*.md)
	@mkdir -p $(@D)
	@for page in docs/*.md; do printf '\f%s\n' "$$(basename $$page .md)"; cat $$page; done > $@.$$$$ \
	    && mv $@.$$$$ $@

$(foreach folder,$(ARCHIVED),\
    $(eval $(call archive,$(folder)): $(filter-out %/main.o,$(call objects,$(folder)))))

$(ARCHIVES):
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(SERVICES): $(OUT)/bin/covey-%: $(OUT)/obj/services/%/main.o $(OUT)/lib/lib%.a $(COMMON)
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(LINK)

ifeq ($(SANITIZE),threads)
$(SERVICES) $(CLI): $(call objects,tests/threads)

# These have one thread each, and run under a sandbox's limits.
$(INSIDE): $(OUT)/bin/%: build/bin/%
	@install -D $< $@
else
$(INSIDE): $(OUT)/bin/covey-%: $(OUT)/obj/services/sandbox/%/main.o $(call archive,sandbox) $(COMMON)
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(LINK)
endif

$(OUT)/bin/covey: $(OUT)/obj/cli/main.o $(call archive,cli) $(COMMON)
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(LINK)

$(OUT)/tests/%_test: $(OUT)/obj/tests/unit/%_test.o $(ARCHIVES)
	@mkdir -p $(@D)
	@$(LINK)

$(OUT)/tests/%_fuzz: $(OUT)/obj/tests/fuzz/%_fuzz.o $(ARCHIVES)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer

# The document is replaced only when it changes, so most edits rebuild neither CLI nor web app.
$(OPENAPI): $(OUT)/obj/openapi.json
	@cmp -s $< $@ || cp $< $@

$(OUT)/obj/openapi.json: $(filter-out %-sandbox,$(SERVICES))
	@mkdir -p $(@D)
	@for service in $^; do $$service openapi; done \
	    | jq --compact-output --null-input 'reduce inputs as $$part ({}; . * $$part)' > $@

# The same with a part on each line, for the CLI: see cli/spec.h.
AS_LINES := "info\t\(.info)", \
    (.components.schemas | to_entries[] | "\#/components/schemas/\(.key)\t\(.value)"), \
    (.paths | to_entries[] | .key as $$path | .value | to_entries[] \
        | "\(.value.operationId) \(.key | ascii_upcase) \($$path)\t\(.value)")
$(OPENAPI).lines: $(OPENAPI)
	@jq --raw-output '$(AS_LINES)' $< > $@

ALL_OBJECTS := $(call objects,$(C_FOLDERS))
.SECONDARY: $(filter $(OUT)/obj/tests/%,$(ALL_OBJECTS))
-include $(ALL_OBJECTS:.o=.d)
