# What rank 0 reads from the network, under libFuzzer. `make fuzz` runs it too.
NODE_FUZZ_SOURCES := tests/fuzz/node_messages.c src/run/channel.c $(wildcard src/core/*.c) \
    $(addprefix src/run/group/,connection.c launcher.c roll_call.c)

$(BUILD)/fuzz/node_messages: $(NODE_FUZZ_SOURCES) $(wildcard src/run/*.h src/run/group/*.h)
	$(call say,LINK,$@)
	$(Q)$(FUZZ_CC) -std=c11 $(INCLUDES) -O1 -g -fsanitize=fuzzer,address,undefined \
	    -fno-sanitize-recover=all -o $@ $(NODE_FUZZ_SOURCES) -lm -ldl

.PHONY: fuzz-nodes
fuzz: fuzz-nodes
fuzz-nodes: $(BUILD)/fuzz/node_messages $(BUILD)/test_node_messages
	$(Q)mkdir -p $(BUILD)/fuzz/node_corpus
	$(Q)FUZZ_SEED_FILE=$(BUILD)/fuzz/node_corpus/seed $(BUILD)/test_node_messages
	$(Q)$< $(BUILD)/fuzz/node_corpus -max_len=16384 -timeout=5 -max_total_time=$(FUZZ_SECONDS) \
	    -artifact_prefix=$(BUILD)/fuzz/ -verbosity=0 -print_final_stats=1
