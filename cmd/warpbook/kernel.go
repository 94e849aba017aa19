package main

import (
	"context"
	"flag"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"warpbook/kernel"
	"warpbook/protocol"
)

func kernelCommand(*flag.FlagSet) action {
	return func(ctx context.Context, args []string, console console) error {
		if len(args) == 0 {
			return usagef("name the connection file")
		}
		log.SetPrefix("warpbook: ")
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
		defer stop()

		connection, err := protocol.ReadConnection(whereWritten(args[0]))
		if err != nil {
			return err
		}
		server, err := protocol.Listen(connection)
		if err != nil {
			return err
		}
		go func() {
			for range interrupts {
				server.Interrupt()
			}
		}()
		// Jupyter names itself here unless the kernel is meant to outlive it.
		if jupyter, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && jupyter > 1 {
			go func() {
				if awaitExit(jupyter) {
					stop()
				}
			}()
		}
		kernel.Serve(ctx, server, kernel.Options{Log: console.err})
		return nil
	}
}

// whereWritten returns the place of a file that Jupyter has named. What the Microsoft Store's Python
// writes under AppData goes to a folder of its own, and no other program finds it by that name.
func whereWritten(path string) string {
	local := os.Getenv("LOCALAPPDATA")
	if _, err := os.Stat(path); err == nil || local == "" {
		return path
	}
	packages, _ := fs.Glob(os.DirFS(local), "Packages/PythonSoftwareFoundation.Python*/LocalCache") // the pattern is well formed
	for _, cache := range packages {
		for folder, public := range map[string]string{"Roaming": os.Getenv("APPDATA"), "Local": local} {
			if rest, err := filepath.Rel(public, path); err == nil && filepath.IsLocal(rest) {
				private := filepath.Join(local, cache, folder, rest)
				if _, err := os.Stat(private); err == nil {
					return private
				}
			}
		}
	}
	return path
}
