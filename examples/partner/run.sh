#!/bin/sh
# Runs link_tb.v in Icarus, and judges the port in its dump. It writes into the current folder.
set -eu
here=$(dirname "$0")
bbcredit generate --out rtl --block port --block partner --buffers 8
iverilog -g2005 -o link "$here/link_tb.v" "$here/my_port.v" rtl/bbcredit_port.v rtl/bbcredit_partner.v
vvp link
bbcredit judge link.vcd
