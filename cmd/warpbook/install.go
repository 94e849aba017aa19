package main

import (
	"context"
	"flag"
	"fmt"

	"warpbook/install"
)

func installCommand(flags *flag.FlagSet) action {
	prefix := flags.String("prefix", "", "install under `DIR`/share/jupyter, such as /usr/local for all users (default: for you alone)")
	return func(_ context.Context, _ []string, console console) error {
		dir, err := install.Kernel(*prefix)
		if err != nil {
			return err
		}
		fmt.Fprintf(console.out, "Installed the kernel in %s\nChoose \"Warpbook (Go)\" in Jupyter, or start with the lessons: warpbook lab\n", dir)
		return nil
	}
}

func uninstallCommand(flags *flag.FlagSet) action {
	prefix := flags.String("prefix", "", "remove the kernel that was installed with this `DIR`")
	return func(_ context.Context, _ []string, console console) error {
		removed, err := install.Remove(*prefix)
		for _, dir := range removed {
			fmt.Fprintln(console.out, "Removed", dir)
		}
		if err != nil {
			return err
		}
		if len(removed) == 0 {
			fmt.Fprintln(console.out, "There was nothing to remove.")
		}
		lab, _ := install.FindLab()
		if dir, _, _ := install.FindKernel(lab); dir != "" {
			fmt.Fprintf(console.out, "Another copy of the kernel is in %s\n", dir)
		}
		return nil
	}
}
