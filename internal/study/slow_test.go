//go:build race || noasm || !amd64

package study

// slowBuild shortens the digits race where each pass over the images costs many times more.
const slowBuild = true
