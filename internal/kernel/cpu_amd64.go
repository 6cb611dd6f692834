//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// Go code tests useAVX2 before it calls assembly, which itself branches on useAVX512. Only tests change them.
var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)
