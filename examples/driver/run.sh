#!/bin/sh
# Runs firmware.c against the core in Verilator. It writes into the current folder, and leaves board.vcd there.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
bbcredit generate --out rtl --block core --block partner --speed 4G --buffers 8
cc -std=c99 -pedantic -Wall -Wextra -Wconversion -Werror -Irtl -c rtl/bbcredit_core.c "$here/firmware.c"
# The run is short, so the quickest build is the best.
verilator --cc --exe --build --timing --trace -CFLAGS -I../rtl \
  -MAKEFLAGS "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0" \
  "$here/board.v" rtl/bbcredit_core.v rtl/bbcredit_partner.v "$here/board.cpp" ../firmware.o ../bbcredit_core.o >build.log
obj_dir/Vboard
