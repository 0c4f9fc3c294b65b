//go:build linux

package snippettest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"ratetop/parse/secret"
)

const nginxConfig = `daemon off; pid nginx.pid; events {}
http {
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  include ratetop.conf;
  access_log %q ratetop;
  server { listen %s; location / { proxy_pass %s; } }
}`

// throughNginx sends requests to the mock's TLS port by way of nginx, and stops nginx.
func (p *project) throughNginx(snippet string, targets ...string) {
	p.write("ratetop.conf", snippet)
	// nginx takes over the sockets that the variable NGINX lists, so there is no port to guess and no start to wait for.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(p.t, err)
	socket, err := listener.File()
	check(p.t, err)
	p.write("nginx.conf", fmt.Sprintf(nginxConfig, p.log, listener.Addr(), p.secure))
	nginx := exec.CommandContext(p.t.Context(), "nginx", "-e", "stderr", "-p", p.dir, "-c", "nginx.conf")
	nginx.Cancel = func() error { return nginx.Process.Signal(syscall.SIGTERM) } // SIGKILL would leave its worker running
	nginx.Env, nginx.ExtraFiles, nginx.Stderr = []string{"NGINX=3;"}, []*os.File{socket}, p.t.Output()
	check(p.t, errors.Join(nginx.Start(), socket.Close(), listener.Close()))
	for _, target := range targets {
		request, err := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+target, nil)
		check(p.t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		check(p.t, err)
		_, err = io.Copy(io.Discard, response.Body)
		check(p.t, errors.Join(err, response.Body.Close()))
	}
	check(p.t, errors.Join(nginx.Process.Signal(syscall.SIGQUIT), nginx.Wait()))
}

func TestNginxLogsRepliesAndNoSecret(t *testing.T) {
	p := newProject(t, "nginx")
	p.throughNginx(ratetop(t, "snippet", "nginx"),
		"/orders?page=2", "/orders?pw=private", "/orders?q="+token, "/bot123:private/send", "/hooks/"+token)
	events := p.events()
	if got := replies(events); got != "200 0 [{1 2}], 200 0 [{2 2}], 429 30 [{2 2}], 200 0 [], 200 0 []" {
		t.Errorf("logged %s", got)
	}
	var targets []string
	for _, line := range p.lines() {
		targets = append(targets, strings.TrimPrefix(line.URL, "http://127.0.0.1"))
	}
	if got := strings.Join(targets, " "); got != "/orders?page=2 /orders /orders /{id} /hooks/{id}" || events[0].Key != "127.0.0.1" {
		t.Errorf("logged %s on the key %s", got, events[0].Key)
	}
}

func TestNginxPutsANamedTokenOnTheHooksKey(t *testing.T) {
	p := newProject(t, "nginx")
	filledIn := strings.NewReplacer(`# "~^Bearer THE-TOKEN`, `"~^Bearer `+token, "tok-1a2b3c4d", secret.Fingerprint(token))
	p.throughNginx(filledIn.Replace(ratetop(t, "snippet", "nginx")), "/orders")
	if events := p.events(); len(events) != 1 || events[0].Key != secret.Fingerprint(token) {
		t.Errorf("logged %+v", events)
	}
}
