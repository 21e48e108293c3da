package secret

import (
	"compress/gzip"
	"io"
	"strings"
)

const gzipMagic = "\x1f\x8b"

// insideGzip converts the text that raw is the gzip of. If it is none, it returns raw and false.
func insideGzip(raw string, convert func(string) string) (converted string, zipped bool) {
	const maxUnpacked = 8 << 20 // as much as package compare reads
	if !strings.HasPrefix(raw, gzipMagic) {
		return raw, false
	}
	reader, err := gzip.NewReader(strings.NewReader(raw))
	if err != nil {
		return raw, false
	}
	unpacked, err := io.ReadAll(io.LimitReader(reader, maxUnpacked))
	text := string(unpacked)
	if err != nil || len(text) == maxUnpacked || !isText(text) {
		return raw, false
	}
	safe := convert(text)
	if safe == text {
		return raw, true
	}
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	writer.ModTime = reader.ModTime     // files that differ only in it stay different
	_, _ = io.WriteString(writer, safe) // a Builder takes everything
	_ = writer.Close()
	return packed.String(), true
}
