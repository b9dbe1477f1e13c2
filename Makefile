# tilescout. `make` builds build/tilescout and installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := lua5.4 gsl sqlite3 jansson libprotobuf-c
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# Without contraction, sums round the same way on every instruction set.
TS_CFLAGS := -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/gen -pthread -ffp-contract=off -fno-math-errno \
	-fno-trapping-math $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -pthread -lm

SOURCES := $(sort $(shell find $(wildcard base workload hwspec costmodel search dse) -name '*.c'))
EMBEDDED := $(sort $(wildcard dse/lua/lib/*.lua hwspec/*.lua hwspec/chips/*.lua scripts/models/*.lua))
PROTO_C := $(patsubst %.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard workload/onnx/*.proto))
PROTO_H := $(PROTO_C:.c=.h)
MAIN := dse/cli/main.c
OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(MAIN),$(SOURCES))) $(PROTO_C:.c=.o) \
	$(BUILD)/gen/embedded_files.o
SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
# `make test ONLY=chip` runs the test files that have "chip" in their names.
C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*$(ONLY)*.c))
LUA_TESTS := $(wildcard tests/test_*$(ONLY)*.lua)
TILESCOUT_SHARED ?= $(abspath $(dir $(wildcard ../shared/workloads)))

.PHONY: all test clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/tilescout

$(BUILD)/obj/costmodel/%.o: OPTIMISE := -O3
$(BUILD)/obj/%.o: %.c $(PROTO_H)
	@mkdir -p $(@D)
	$(CC) $(TS_CFLAGS) $(WARNINGS) $(CFLAGS) $(OPTIMISE) -MMD -MP -c $< -o $@

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c $(PROTO_H) dse/lua/embedded.h
	$(CC) $(TS_CFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c -I. --c_out=$(BUILD)/gen $<

# Changes only when a file is added or removed, which times alone would not show.
$(BUILD)/file-list: FORCE
	@mkdir -p $(@D)
	@echo $(SOURCES) $(EMBEDDED) $(SUPPORT) | cmp -s - $@ || echo $(SOURCES) $(EMBEDDED) $(SUPPORT) >$@

$(BUILD)/gen/embedded_files.c: $(EMBEDDED) scripts/build/embed.sh $(BUILD)/file-list
	@mkdir -p $(@D)
	scripts/build/embed.sh $(EMBEDDED) >$@

$(BUILD)/libtilescout.a: $(OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT)
$(BUILD)/libtilescout.a $(BUILD)/libsupport.a: $(BUILD)/file-list
	@rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/tilescout: $(BUILD)/obj/$(MAIN:.c=.o) $(BUILD)/libtilescout.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libtilescout.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

test: $(BUILD)/tilescout $(C_TESTS)
	@TILESCOUT=$(abspath $<) TILESCOUT_SHARED=$(TILESCOUT_SHARED) scripts/build/run-tests.sh $(C_TESTS) $(LUA_TESTS)

clean:
	rm -rf $(BUILD)

include scripts/build/lint.mk

-include $(shell find $(BUILD)/obj $(BUILD)/lint -name '*.d' 2>/dev/null)
