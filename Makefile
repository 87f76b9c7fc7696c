LLVM_CONFIG ?= llvm-config-22
GCC_VERSION := 16
BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
IMAGE ?= /usr/share/pixmaps/debian-logo.png
JOBS := $(shell nproc)

LIBRARIES := glib-2.0 jansson libelf libdw zlib
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
SYSTEM_INCLUDES = $(shell pkg-config --cflags-only-I $(LIBRARIES)) -I$(shell $(LLVM_CONFIG) --includedir)
# Each of these expands itself once, on first use: the packages may not be installed before that.
SOURCE_FLAGS = $(eval SOURCE_FLAGS := -std=c23 -D_GNU_SOURCE -Isrc -Iinclude $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(SYSTEM_INCLUDES)))$(SOURCE_FLAGS)
# Only the demangler is taken from libstdc++.a, so the package does not depend on this GCC.
LIBS = $(eval LIBS := -l:libstdc++.a $(shell pkg-config --libs $(LIBRARIES)) \
	$(shell $(LLVM_CONFIG) --ldflags --libs) -lm)$(LIBS)

SOURCES := $(sort $(shell find src -name "*.c"))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
DATA := include runtime boards
LINKS := $(addprefix $(BUILD)/nostack-,cc c++ llvm-ar llvm-ranlib)

.PHONY: all compiler-version install uninstall deb sanitized unit-tests demo test test-all bench lint clean
all: $(BUILD)/nostack $(LINKS) $(DATA:%=$(BUILD)/share/%)

$(BUILD)/nostack: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LINKS): | $(BUILD)/nostack
	ln -sf nostack $@

# The compiler finds its headers, runtime and boards in share/ beside itself.
$(BUILD)/share/%:
	@mkdir -p $(@D)
	ln -sfnr $* $@

# Property tests link the compiler's own objects.
$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | compiler-version
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

compiler-version:
	@[ "$$(echo __GNUC__ | $(CC) -E -P -)" -ge $(GCC_VERSION) ] || { \
		echo "nostack is C23 and needs GCC $(GCC_VERSION) or later, but '$(CC)' is" \
			"$$($(CC) --version | head -n 1); set CC to a newer GCC" >&2; exit 1; }

install: all
	packaging/install $(BUILD) '$(DESTDIR)$(PREFIX)' $(DATA)

uninstall:
	packaging/uninstall '$(DESTDIR)$(PREFIX)'

deb:
	scripts/need build deb
	$(MAKE) -j$(JOBS) all
	packaging/deb $(BUILD) $(DATA)

sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' all

unit-tests: $(UNIT_TESTS)
.SECONDARY: $(UNIT_TESTS:=.o)

demo:
	@scripts/need build demo
	@echo "Building nostack"
	@$(MAKE) -s -j$(JOBS) all
	@scripts/demo $(BUILD) '$(IMAGE)'

test:
	scripts/need build demo boards test
	$(MAKE) -j$(JOBS) all unit-tests sanitized
	$(PYTHON) -m pytest -q -n $(JOBS) tests

test-all:
	NOSTACK_TEST_ALL=1 $(MAKE) test

bench:
	scripts/need build demo boards test bench
	$(MAKE) -j$(JOBS) all
	@status=0; for script in bench/*.py; do \
		printf '\n== %s\n' $$script; $(PYTHON) $$script || status=1; done; exit $$status

lint:
	scripts/need build demo boards test lint
	scripts/lint $(SOURCE_FLAGS)
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' all

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
