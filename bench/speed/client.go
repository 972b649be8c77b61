//go:build unix

package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A client speaks MCP to one process, adding as little as it can to the times.
type client struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *wire.Reader
	lastID  int
	welcome json.RawMessage // the result of initialize
}

func connect(cmd *exec.Cmd) *client {
	c := &client{cmd: cmd, in: rig.Must(cmd.StdinPipe()), out: wire.NewReader(rig.Must(cmd.StdoutPipe()))}
	rig.Check(cmd.Start())
	c.welcome, _ = c.request("initialize", map[string]any{
		"protocolVersion": wire.Handshake, "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "bench", "version": "0"},
	})
	rig.Must(c.in.Write(wire.Message{Method: "notifications/initialized"}.Append(nil)))
	return c
}

func (c *client) close() {
	rig.Check(c.in.Close())
	_ = c.cmd.Wait() // how a peer exits is not measured
}

func (c *client) request(method string, params any) (result json.RawMessage, ms float64) {
	c.lastID++
	id := strconv.Itoa(c.lastID)
	request := wire.Message{ID: []byte(id), Method: method, Params: rig.Must(json.Marshal(params))}.Append(nil)

	started := time.Now()
	rig.Must(c.in.Write(request))
	for {
		line := rig.Must(c.out.Line())
		ms = since(started)
		reply := rig.Must(wire.Parse(line))
		if reply.Method != "" || string(reply.ID) != id {
			continue
		}
		if reply.Error != nil || wire.View(reply.Result).Get("isError").Bool() {
			log.Panicf("%s answered %s with %s", c.cmd, request, line)
		}
		return reply.Result, ms
	}
}

func (c *client) call(tool string, arguments any) (result json.RawMessage, ms float64) {
	return c.request("tools/call", map[string]any{"name": tool, "arguments": arguments})
}

// A footprint is what a process holds.
type footprint struct {
	mib      float64 // resident
	ownMiB   float64 // of that, not pages of its files, which all its copies share; Linux only
	children float64
}

func (c *client) footprint() (f footprint) {
	pid := strconv.Itoa(c.cmd.Process.Pid)
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if _, rest, ok := strings.Cut(string(status), "RssAnon:"); ok {
		f.ownMiB = rig.Must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
	}
	for line := range strings.Lines(run(exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=")).output) {
		switch fields := strings.Fields(line); pid {
		case fields[0]:
			f.mib = rig.Must(strconv.ParseFloat(fields[2], 64)) / 1024
		case fields[1]:
			f.children++
		}
	}
	return f
}
