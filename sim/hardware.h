/* hardware.h - rough figures for well-known GPUs, for when nothing has been measured. */
#pragma once

struct hardware {
    double speed; /* of training, relative to a V100; 1 for an unknown model */
    double watts; /* the maker's rated power; 0 for an unknown model */
};

struct hardware hardware_nominal(const char *model);
