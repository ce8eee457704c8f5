package support

import (
	"bytes"
	"regexp"
)

var clusterInfoLogs = regexp.MustCompile(`(?ms)^==== START logs for .*?==== END logs for [^\n]*`)

// WithoutLogs blanks the logs in the output of kubectl cluster-info dump. The other lines keep their numbers.
func WithoutLogs(data []byte) []byte {
	if !bytes.Contains(data, []byte("\n==== START logs for ")) {
		return data
	}
	return clusterInfoLogs.ReplaceAllFunc(data, func(log []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(log, []byte("\n")))
	})
}
