$(LIB)/devices.a: $(call objects,agents/devices/*.c)
