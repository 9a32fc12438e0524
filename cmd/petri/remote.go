package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/time/rate"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/cmd/petri/report"
)

// remoteFlags say how to reach a server.
type remoteFlags struct {
	url, key, dataDir, caFile string
	retryFor                  time.Duration
}

func addDataDirFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "data-dir", "", "`directory` of petri serve (default ~/.local/share/petri)")
}

// remoteCommand completes cmd as a command that calls a server.
func remoteCommand(cmd *cobra.Command, run func(cmd *cobra.Command, petri *client.Client, args []string) error) *cobra.Command {
	var f remoteFlags
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the server's `URL` (default: that of the data directory's server)")
	flags.StringVar(&f.key, "api-key", "", "API `key`, best set by PETRI_API_KEY (default: the data directory's)")
	flags.StringVar(&f.caFile, "tls-ca", "", "PEM `file` of the authority that signed the server's certificate")
	flags.DurationVar(&f.retryFor, "retry-for", client.DefaultRetryFor, "how long to keep trying through an outage")
	addDataDirFlag(flags, &f.dataDir)
	addJSONFlag(cmd)
	cmd.ValidArgsFunction = f.complete
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		petri, err := f.connect(cmd)
		if err != nil {
			return err
		}
		return run(cmd, petri, args)
	}
	return cmd
}

func (f *remoteFlags) connect(cmd *cobra.Command) (*client.Client, error) {
	if err := f.locate(cmd.Context()); err != nil {
		return nil, err
	}
	petri := client.New(f.url, strings.TrimSpace(f.key))
	if f.caFile != "" {
		pem, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, err
		}
		authorities := x509.NewCertPool()
		if !authorities.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", f.caFile)
		}
		petri.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: authorities}
	}
	// A server that is not there at all is more often a mistake than an outage.
	if !cmd.Flags().Changed("retry-for") {
		petri.RetryFor = 2 * time.Second
		if err := petri.Healthy(cmd.Context()); err != nil {
			return nil, fmt.Errorf("cannot reach Petri at %s: %w", f.url, err)
		}
	}
	notice := rate.Sometimes{Interval: 10 * time.Second}
	petri.RetryFor, petri.OnRetry = f.retryFor, func(err error) {
		notice.Do(func() { fmt.Fprintln(cmd.ErrOrStderr(), "trying again:", report.Plain(err.Error())) })
	}
	return petri, nil
}

// locate fills in the URL and the key from the data directory, where they are not given.
func (f *remoteFlags) locate(ctx context.Context) error {
	if parsed, err := url.Parse(f.url); f.url != "" && (err != nil || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return fmt.Errorf("the server's URL must start with http:// or https://, unlike %q", f.url)
	}
	if f.url != "" && f.key != "" {
		return nil
	}
	dir, err := datadir.At(f.dataDir)
	if err != nil {
		return err
	}
	address, key, err := dir.Server(ctx, f.url)
	switch {
	case err != nil && f.url != "":
		return fmt.Errorf("set PETRI_API_KEY to a key for %s: %w", f.url, err)
	case err != nil:
		return fmt.Errorf("%w; start `petri serve`, name its --data-dir, or set PETRI_URL and PETRI_API_KEY", err)
	}
	if f.url = address; f.key == "" {
		f.key = key
	}
	return nil
}

// parseScript splits NAME or NAME@VERSION. Version 0 is the latest.
func parseScript(text string) (name string, version int, err error) {
	name, number, pinned := strings.Cut(text, "@")
	if version, _ = strconv.Atoi(number); pinned && version < 1 {
		return "", 0, errors.New("a script is NAME, or NAME@VERSION with a version from 1")
	}
	return name, version, nil
}

// batchFlags are the flags of the commands that create a batch.
type batchFlags struct {
	wait bool
	key  string
}

func (f *batchFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.wait, "wait", false, "print the results as they come, in place of the batch's id")
	flags.StringVar(&f.key, "idempotency-key", "", "with the same `key` and input, a repeated command gets the first one's batch")
}

// create makes a batch, and prints its id or its results.
func (f *batchFlags) create(cmd *cobra.Command, petri *client.Client, send func(context.Context) (api.Batch, error)) error {
	batch, err := send(client.WithIdempotencyKey(cmd.Context(), f.key))
	if err != nil {
		return err
	}
	id := report.Plain(batch.ID)
	if !f.wait {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), id)
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "batch", id)
	err = printResults(cmd, func(results *report.Results) error {
		results.SetTotal(batch.Total)
		return petri.ResultLines(cmd.Context(), batch.ID, client.ResultOptions{Follow: true, Wait: true}, results.WriteLines)
	})
	if err != nil && !errors.Is(err, errItemsFailed) {
		fmt.Fprintf(cmd.ErrOrStderr(), "the batch goes on; see `petri batch results %s --follow`\n", id)
	}
	return err
}
