// Package process runs a program so that all that it starts can be ended with it.
package process

import "os/exec"

// Run runs a command from [exec.CommandContext] apart from the terminal, and
// then ends whatever it left running. When the context ends the command is asked
// to terminate, which lets a program such as git remove its lock; set WaitDelay
// to bound that.
func Run(cmd *exec.Cmd) error {
	var tree *Tree
	started := make(chan struct{})
	cmd.Cancel = func() error {
		<-started
		if tree != nil {
			tree.Terminate()
		}
		return nil
	}
	tree, err := startDetached(cmd)
	close(started)
	if err != nil {
		return err
	}
	defer tree.Kill()
	return cmd.Wait()
}
