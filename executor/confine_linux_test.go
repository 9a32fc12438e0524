package executor_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/executor"
)

func init() {
	helpers["confined"] = runConfined
	helpers["probe"] = func(args []string) { probe(args[0]) }
}

// runConfined prints what it, and then a child, can do to the files in a directory.
func runConfined(args []string) {
	dir := args[0]
	confined, err := executor.Confine(filepath.Join(dir, "cache"), filepath.Join(dir, "nats.creds"), "")
	pagemap, pagemapErr := os.Open("/proc/self/pagemap")
	_ = pagemap.Close()
	fmt.Println(confined, err, pagemapErr)
	probe(dir)
	program, _ := os.Executable()
	output, err := exec.Command(program, "probe", dir).Output()
	fmt.Printf("%s%v\n", output, err)
}

func probe(dir string) {
	read := func(name string) bool { _, err := os.ReadFile(filepath.Join(dir, name)); return err == nil }
	write := func(name string) bool { return os.WriteFile(filepath.Join(dir, name), nil, 0o600) == nil }
	move := func(from, to string) bool { return os.Rename(filepath.Join(dir, from), filepath.Join(dir, to)) == nil }
	fmt.Println("needed:", write("cache/partial/code"), move("cache/partial/code", "cache/code"), read("cache/code"), read("nats.creds"),
		"other:", read("api-key"), write("new"), write("nats.creds"))
}

func TestAConfinedExecutorAndItsChildrenReachOnlyWhatTheyNeed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "cache", "partial"), 0o700))
	for _, name := range []string{"nats.creds", "api-key"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("text"), 0o600))
	}
	program, err := os.Executable()
	require.NoError(t, err)
	output, err := exec.Command(program, "confined", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)

	_, err = landlockcall.LandlockGetABIVersion()
	walled := err == nil
	t.Log("this kernel has Landlock:", walled)
	line := fmt.Sprintln("needed: true true true true other:", !walled, !walled, !walled)
	assert.Equal(t, fmt.Sprintln(walled, nil, nil)+line+line+"<nil>\n", string(output))
}
