package system

import "syscall"

// dieWithParent keeps a test that panics or times out from leaving servers behind.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
