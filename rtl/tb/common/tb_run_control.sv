module tb_run_control import tb_pkg::*; (input logic clk_i, rst_ni);
  typedef enum {Idle, Running, Stopping, Aborting} phase_e;

  bit start_i, abort_i, clear_done_i, clear_error_i, finished_i, bus_idle_i;
  bit busy_o, halt_o, done_o, error_o, done, error;
  bit [7:0] faults_i, causes_o, causes;
  phase_e phase = Idle;

  run_control u_dut (.*);
  tb_progress u_done (.*, .made_i(done_o));
  tb_progress u_error (.*, .made_i(error_o));

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT({busy_o, halt_o}, {phase != Idle, phase != Running});
      `EXPECT({done_o, error_o, causes_o}, {done, error, causes});

      if (clear_done_i) done = 0;
      if (clear_error_i) error = 0;
      case (phase)
        Idle: if (start_i) {phase, done, error, causes} = {abort_i ? Idle : Running, 10'b0};
        Running: if (finished_i || faults_i != 0) {phase, causes} = {Stopping, faults_i};
        Stopping: if (bus_idle_i) {phase, done, error} = {Idle, causes == 0, causes != 0};
        Aborting: if (bus_idle_i) phase = Idle;
      endcase
      if (abort_i) {phase, done, error, causes} = {phase == Idle ? Idle : Aborting, 10'b0};
    end

    {start_i, abort_i, finished_i} <= {chance(10), chance(2), chance(5)};
    {clear_done_i, clear_error_i}  <= {chance(10), chance(10)};
    faults_i                       <= chance(5) ? 8'($urandom) : '0;
    bus_idle_i                     <= willing(0);
  end
endmodule
