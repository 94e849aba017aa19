package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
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

		connection, err := protocol.ReadConnection(args[0])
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
