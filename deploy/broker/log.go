package broker

import (
	"fmt"

	"github.com/rs/zerolog"
)

// serverLog passes the server's log on, and keeps its first fatal error.
type serverLog struct {
	log   zerolog.Logger
	fatal chan error
}

func (l *serverLog) Tracef(string, ...any)              {}
func (l *serverLog) Debugf(string, ...any)              {}
func (l *serverLog) Noticef(format string, args ...any) { l.log.Debug().Msgf(format, args...) }
func (l *serverLog) Errorf(format string, args ...any)  { l.log.Error().Msgf(format, args...) }

func (l *serverLog) Warnf(format string, args ...any) {
	// That warning is about configuration files, and these passwords are in none.
	if format != "Plaintext passwords detected, use nkeys or bcrypt" {
		l.log.Warn().Msgf(format, args...)
	}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
