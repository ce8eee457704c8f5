package dump_test

import (
	"hash/crc32"
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // As the command does. These tests make much garbage, and keep little.
	m.Run()
}

// leftOutOfSample is true of seven cases in eight with -short. Each test takes other cases.
func leftOutOfSample(t *testing.T, name string) bool {
	return testing.Short() && crc32.ChecksumIEEE([]byte(t.Name()+name))%1009%8 > 0
}
