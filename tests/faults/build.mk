test-programs: $(LIB)/power-cut.so

# Without sanitizers, since it is loaded before their run-time library has started.
$(LIB)/power-cut.so: tests/faults/power_cut.c
	$(call step,CC) $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -shared -fPIC $< -lsqlite3 -o $@
