package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
)

func setFlagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "PETRI_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Annotations[cobra.FlagSetByCobraAnnotation] == nil {
			if setErr := flags.Set(flag.Name, value); setErr != nil {
				err = fmt.Errorf("%s: %w", name, setErr)
			}
		}
	})
	return err
}

// parsedFlag is a flag with no default to show, whose text a function takes in.
type parsedFlag struct {
	kind  string
	parse func(string) error
}

func (f parsedFlag) Set(text string) error { return f.parse(text) }
func (f parsedFlag) String() string        { return "" }
func (f parsedFlag) Type() string          { return f.kind }

func sizeFlag(bytes *int64) pflag.Value {
	return parsedFlag{"size", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("give a size such as 256MiB")
		}
		*bytes = int64(size)
		return nil
	}}
}

func millisecondsFlag(milliseconds *int64) pflag.Value {
	return parsedFlag{"duration", func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration < time.Millisecond {
			return errors.New("give a duration of 1ms or more, such as 300ms or 5s")
		}
		*milliseconds = duration.Milliseconds()
		return nil
	}}
}

func timeFlag(moment *time.Time) pflag.Value {
	return parsedFlag{"time", func(text string) (err error) {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if *moment, err = time.Parse(layout, text); err == nil {
				return nil
			}
		}
		return errors.New("give a time such as 2030-01-31T12:00:00Z, or a day in UTC such as 2030-01-31")
	}}
}

// addPeriodFlags adds --from and --to. A day as --to includes that day.
func addPeriodFlags(flags *pflag.FlagSet, from, to *time.Time) {
	end := func(moment *time.Time, daysAdded int) pflag.Value {
		return parsedFlag{"time", func(text string) error {
			if err := timeFlag(moment).Set(text); err != nil {
				return err
			}
			if len(text) == len(time.DateOnly) {
				*moment = moment.AddDate(0, 0, daysAdded)
			}
			if !to.IsZero() && from.After(*to) {
				return errors.New("--from is after --to")
			}
			return nil
		}}
	}
	flags.Var(end(from, 0), "from", "only from this time or day (UTC) on")
	flags.Var(end(to, 1), "to", "only before this time, or up to and including this day (UTC)")
}

// listFlag is a flag whose choices a shell can offer.
type listFlag struct {
	parsedFlag
	choices []string
}

// choicesFlag takes a list of values, each of which must be one of choices.
func choicesFlag[T ~string](chosen *[]T, choices []T) pflag.Value {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return listFlag{parsedFlag{"list", func(text string) error {
		for choice := range strings.SplitSeq(text, ",") {
			if !slices.Contains(names, choice) {
				return fmt.Errorf("choose from %s", strings.Join(names, ", "))
			}
			*chosen = append(*chosen, T(choice))
		}
		return nil
	}}, names}
}

// addAllowHostFlag takes the end of its help: who may fetch.
func addAllowHostFlag(flags *pflag.FlagSet, hosts *[]string, who string) {
	flags.Var(parsedFlag{"hosts", func(text string) error {
		*hosts = append(*hosts, strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c == ' ' })...)
		return api.CheckHosts(*hosts)
	}}, "allow-host", "HOST or HOST:PORT, repeated or with commas, that "+who)
}

func addLimitFlags(flags *pflag.FlagSet, limits *api.Limits) {
	flags.Var(millisecondsFlag(&limits.TimeoutMS), "timeout", "time limit per item (default 5s)")
	flags.Int64Var(&limits.Fuel, "fuel", 0, "fuel limit per item (default: in step with the time limit)")
	flags.Var(sizeFlag(&limits.MemoryBytes), "memory", "memory limit per item (default 128MiB)")
	flags.Var(sizeFlag(&limits.OutputBytes), "max-output", "size limit of an item's result (default 10MiB)")
}
