# `make fuzz` runs each libFuzzer target of tests/fuzz/ in turn. ONLY=csv picks one by name.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/%.c,$(FUZZ)/%,$(wildcard tests/fuzz/fuzz_*$(ONLY)*.c))
fuzz_objects = $(patsubst %.c,$(FUZZ)/obj/%.o,$(1))

.PHONY: fuzz run-fuzzers
fuzz:
	@CC='$(CC)' FUZZ_CC='$(FUZZ_CC)' scripts/build/packages.sh install fuzz
	@$(MAKE) $(SECOND_MAKE) run-fuzzers

# The files that the ONNX tests write are that target's seeds.
ONNX_SEEDERS := $(if $(filter %_onnx,$(FUZZERS)),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_onnx*.c)))

run-fuzzers: $(FUZZERS) $(ONNX_SEEDERS) $(if $(ONNX_SEEDERS),$(BUILD)/tilescout)
	@ONNX_SEEDERS='$(ONNX_SEEDERS)' scripts/build/fuzz.sh $(FUZZ_SECONDS) $(FUZZERS)

$(FUZZ)/obj/%.o: %.c $(PROTO_H)
	@mkdir -p $(@D)
	$(call brief,$(FUZZ_CC) $<)$(FUZZ_CC) $(TS_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ)/fuzz_csv $(FUZZ)/fuzz_onnx: $(call fuzz_objects,tests/fuzz/graph.c $(filter workload/%,$(SOURCES)) $(PROTO_C))
$(FUZZ)/fuzz_%: $(call fuzz_objects,tests/fuzz/fuzz_%.c $(filter base/%,$(SOURCES)))
	$(call brief,link $@)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

-include $(shell find $(FUZZ)/obj -name '*.d' 2>/dev/null)
