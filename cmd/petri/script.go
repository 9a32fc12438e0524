package main

import "github.com/spf13/cobra"

func scriptCommand() *cobra.Command {
	return parentCommand("script", "Test scripts, and keep them on a server", scriptTestCommand())
}
