#!/bin/sh
# Runs this package's tests at every level, AVX-512 included, on a Skylake-X emulated by Bochs. It takes minutes.
#
#     internal/kernel/emulate.sh /boot/vmlinuz-6.1.0-61-cloud-amd64
#
# The argument is any x86-64 Linux kernel with a serial console. On Debian, the tools are in the packages bochs,
# bochs-term, bochsbios, vgabios, isolinux, syslinux-common, genisoimage and cpio.
set -eu
linux=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/disc/isolinux"

# The tests are the machine's only process. Bochs 2.7 gives wrong answers with the assembly of math/big.
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -C "$(dirname "$0")" -c -tags math_big_pure_go -o "$work/init"
cd "$work"
echo init | cpio --quiet -o -H newc >disc/initrd
cp "$linux" disc/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/isolinux

# Linux is kept to plain XSAVE, and ends the emulation by a triple fault when the tests exit.
# Nobody reads the screen, so it is drawn rarely enough that its buffer never fills.
cat >disc/isolinux/isolinux.cfg <<END
default /linux initrd=/initrd console=ttyS0,115200 quiet clearcpuid=321,323,516 mitigations=off \
cryptomgr.notests panic=1 reboot=t -- -test.v
END
genisoimage -quiet -R -b isolinux/isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table -o disc.iso disc
cat >bochsrc <<END
megs: 512
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console
display_library: term
vga: update_freq=1, realtime=0
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
END
printf 'continue\nquit\n' >commands
TERM=xterm script -qc 'bochs -q -f bochsrc -rc commands' /dev/null </dev/null >/dev/null || true

# Linux reports the tests' exit status in its panic, which may cut their last lines short.
sed '/Kernel panic/q' console
grep -q 'kill init! exitcode=0x00000000' console && grep -q 'PASS: .*/avx512' console
