# `make bitstream PART=kv260` leaves the files for a board's /lib/firmware/triga in $(FIRMWARE).
# It needs Vivado; `make overlay` needs only dtc. DESIGN is one of those in rtl/build.mk, and
# docs/boards.md is the guide.

PART ?= zu3eg
PART_zu3eg := xczu3eg-sbva484-1-e
PART_kv260 := xck26-sfvc784-2LV-c
MHZ ?= 300
BUFFER_MIB ?= 64

FIRMWARE ?= $(BUILD)/firmware/$(PART)

.PHONY: bitstream overlay

bitstream: overlay
	vivado -mode batch -nojournal -log $(FIRMWARE)/vivado.log -source packaging/zynq/build.tcl \
		-tclargs $(or $(PART_$(PART)),$(PART)) $(MHZ) $(TOP_$(DESIGN)) $(FIRMWARE)/$(DESIGN) \
		$(SOURCES_$(DESIGN))

overlay:
	$(check_design)
	mkdir -p $(FIRMWARE)
	sed 's/@DESIGN@/$(DESIGN)/; s/@MHZ@/$(MHZ)/; s/@BUFFER_MIB@/$(BUFFER_MIB)/' \
		packaging/zynq/overlay.dts | dtc -@ -I dts -O dtb -o $(FIRMWARE)/$(DESIGN).dtbo
