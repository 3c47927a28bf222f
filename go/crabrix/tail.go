package crabrix

import "strings"

const tailBytes = 2048

// tail keeps the end of a process's stderr. Read it only after the process
// has been waited for.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(p), nil
}

// after gives the message, followed by what was kept.
func (t *tail) after(message string) string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
	if text == "" {
		return message
	}
	return message + " Its stderr ended with:\n" + text
}
