//go:build !race && !noasm && amd64

package study

const slowBuild = false
