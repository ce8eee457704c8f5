package telemetry

import (
	"context"
	"log/slog"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
)

// A lineHandler logs as a command talks: its name, a sentence, and no time.
type lineHandler struct {
	out   *terminal.Printer
	level slog.Level
}

var levelStyles = map[slog.Level]terminal.Style{
	slog.LevelError: terminal.Red,
	slog.LevelWarn:  terminal.Yellow,
	slog.LevelDebug: terminal.Faint,
}

func (h lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h lineHandler) WithAttrs([]slog.Attr) slog.Handler               { return h }
func (h lineHandler) WithGroup(string) slog.Handler                    { return h }

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	if record.Level == slog.LevelWarn {
		text = "warning: " + text
	}
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	h.out.Line(levelStyles[record.Level], "kicdump: %s", text)
	return nil
}

// A keyHider hides what looks like a key in errors and warnings, which may come before any secret is known.
type keyHider struct {
	slog.Handler
	out *terminal.Printer
}

func (h keyHider) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		record.Message = h.out.HideKeys(record.Message)
	}
	return h.Handler.Handle(ctx, record)
}
