# tilescout. `make` builds build/tilescout and installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := lua5.4 gsl sqlite3 jansson libprotobuf-c
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# Without contraction, sums round the same way on every instruction set.
TS_CFLAGS := -std=c11 -D_GNU_SOURCE -I. -I$(BUILD)/gen -pthread -ffp-contract=off -fno-math-errno \
	-fno-trapping-math $(WARNINGS) $(shell pkg-config --cflags $(PACKAGES))
LIBS := $(shell pkg-config --libs $(PACKAGES)) -pthread -lm

SOURCES := $(sort $(shell find base workload hwspec costmodel search dse -name '*.c'))
MAIN := dse/cli/main.c
OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(MAIN),$(SOURCES)))
SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))

.PHONY: all clean
.SECONDARY:
all: $(BUILD)/tilescout

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TS_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libtilescout.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libsupport.a: $(SUPPORT)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tilescout: $(BUILD)/obj/$(MAIN:.c=.o) $(BUILD)/libtilescout.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libtilescout.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
