# Builds a bitstream for a Zynq UltraScale+ in Vivado; `make bitstream` calls it.
# This script has never been run: the project has had no Vivado.
#
# Arguments: PART MHZ TOP_MODULE OUTPUT SOURCE...
# It writes OUTPUT.bit.bin, and two reports beside it. Addresses, the clock and the interrupt must
# agree with overlay.dts.

set sources [lassign $argv part mhz top output]
set here [file dirname [file normalize [info script]]]
set output [file normalize $output]

create_project -force triga $output.vivado -part $part
add_files [concat $sources [list $here/zynq_top.sv]]
set_property verilog_define "DESIGN_TOP=$top" [current_fileset]

proc add_ip {type name} {
    return [create_bd_cell -type ip -vlnv xilinx.com:ip:$type $name]
}

proc export_interface {pin name} {
    make_bd_intf_pins_external -name $name [get_bd_intf_pins $pin]
}

# The block design holds only what is Xilinx's. The board's own boot firmware sets up the processing
# system, so no board preset is needed.
create_bd_design system
set_property -dict [list \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $mhz \
    CONFIG.PSU__USE__IRQ0 1 \
    CONFIG.PSU__USE__M_AXI_GP0 1 \
    CONFIG.PSU__USE__M_AXI_GP1 0 \
    CONFIG.PSU__USE__M_AXI_GP2 0 \
    CONFIG.PSU__MAXIGP0__DATA_WIDTH 128 \
] [add_ip zynq_ultra_ps_e ps]
set_property CONFIG.NUM_SI 1 [add_ip smartconnect control]
add_ip proc_sys_reset reset
set clocked {ps/maxihpm0_fpd_aclk control/aclk reset/slowest_sync_clk}

# HP0 to HP3 are the slaves numbered 2 to 5.
for {set port 0} {$port < 4} {incr port} {
    set slave [expr {$port + 2}]
    set_property -dict [list \
        CONFIG.PSU__USE__S_AXI_GP$slave 1 \
        CONFIG.PSU__SAXIGP${slave}__DATA_WIDTH 128 \
    ] [get_bd_cells ps]
    export_interface ps/S_AXI_HP${port}_FPD hp$port
    lappend clocked ps/saxihp${port}_fpd_aclk
}

connect_bd_intf_net [get_bd_intf_pins ps/M_AXI_HPM0_FPD] [get_bd_intf_pins control/S00_AXI]
export_interface control/M00_AXI lite
set_property -dict {CONFIG.PROTOCOL AXI4LITE CONFIG.DATA_WIDTH 32} [get_bd_intf_ports lite]

connect_bd_net [get_bd_pins ps/pl_clk0] [get_bd_pins $clocked] [create_bd_port -dir O -type clk clk]
connect_bd_net [get_bd_pins ps/pl_resetn0] [get_bd_pins reset/ext_reset_in]
connect_bd_net [get_bd_pins reset/interconnect_aresetn] [get_bd_pins control/aresetn]
connect_bd_net [get_bd_pins reset/peripheral_aresetn] [create_bd_port -dir O -type rst rst_n]
connect_bd_net [create_bd_port -dir I -type intr irq] [get_bd_pins ps/pl_ps_irq0]

set_property CONFIG.ASSOCIATED_BUSIF lite:hp0:hp1:hp2:hp3 [get_bd_ports clk]
set_property CONFIG.FREQ_HZ [get_property CONFIG.FREQ_HZ [get_bd_pins ps/pl_clk0]] [get_bd_intf_ports]
assign_bd_address -offset 0xA0000000 -range 4K \
    -target_address_space [get_bd_addr_spaces ps/Data] [get_bd_addr_segs lite/Reg]
assign_bd_address
validate_bd_design
save_bd_design
set built_mhz [get_property CONFIG.PSU__CRL_APB__PL0_REF_CTRL__ACT_FREQMHZ [get_bd_cells ps]]

add_files [make_wrapper -top -files [get_files system.bd]]
set_property top zynq_top [current_fileset]
set_property strategy Performance_ExplorePostRoutePhysOpt [get_runs impl_1]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
open_run impl_1
report_utilization -file $output.utilisation.txt
report_timing_summary -file $output.timing.txt

# A design that misses its timing gives wrong answers now and then, so it gets no bitstream.
foreach check {setup hold} {
    set slack [get_property SLACK [get_timing_paths -$check]]
    if {$slack < 0} {
        error "$check timing is missed by $slack ns at $built_mhz MHz; try a lower MHZ"
    }
}

# The FPGA Manager takes the form that bootgen makes.
file copy -force [get_property DIRECTORY [get_runs impl_1]]/zynq_top.bit $output.bit
set recipe [open $output.bif w]
puts $recipe "all: { \[destination_device = pl\] $output.bit }"
close $recipe
exec bootgen -arch zynqmp -image $output.bif -w -o $output.bit.bin
puts "Made $output.bit.bin, which meets its timing at $built_mhz MHz."
