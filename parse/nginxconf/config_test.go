package nginxconf

import (
	"slices"
	"strings"
	"testing"
)

func read(text string) (*Config, error) {
	return Read("main", FilesOf(map[string]string{"main": text, "loop": "include loop;", "d/.hidden": "}", "d/a": "log_format x '$status';"}))
}

func mustRead(t *testing.T, text string) *Config {
	t.Helper()
	c, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const sites = `http {
	include d/*;
	limit_req_zone $binary_remote_addr zone=a:1m rate=1r/s;
	limit_req_zone $binary_remote_addr zone=b:1m rate=1r/s;
	limit_req_zone $binary_remote_addr zone=c:1m rate=1r/s;
	limit_req_zone $remote_user zone=user:1m rate=30r/m;
	limit_req zone=a;
	server { server_name one.example; return 301 https://one.example; }
	server {
		server_name one.example;
		location /v1 {
			limit_req zone=b; limit_req zone=user;
			location /v1/in { }
			location ~ \.csv$ { limit_req zone=b; }
		}
		location = /v1/exact { }
		location ^~ /files/ { limit_req zone=b; }
		location ~* "\.(csv|gif){1}$" { limit_req zone=c; }
		location /health { return 200; }
	}
	server { server_name *.two.example; limit_req zone=c; }
}`

func TestACallGetsTheZonesOfTheLocationThatNginxChooses(t *testing.T) {
	f := mustRead(t, sites).Formats[0]
	for target, want := range map[string]string{
		"one.example /other": "a", "one.example /v1/x?y.gif": "b user", "one.example /v1/in/x": "b user", "one.example /v1/exact": "a",
		"one.example /v1/x.csv": "b", "one.example /v1/x.GIF": "c", "one.example /files/x.gif": "b", "one.example /health": "",
		"ONE.example:8080 /x/..//%76%31/y": "b user", "x.two.example /v1": "c", " /x.gif": "c", " /other": "unknown",
	} {
		host, path, _ := strings.Cut(target, " ")
		var names []string
		for _, z := range f.Zones(host, path, true).List {
			if !z.Counted {
				z.Name = "unknown"
			}
			names = append(names, z.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
	if keyless := f.Zones("one.example", "/v1", false); keyless.Named("user") != nil || keyless.Named("b") == nil {
		t.Errorf("a call with an empty key has %v", keyless)
	}
}

func TestBadConfigurationsNameTheirFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"http {\nserver {\n":             "main:2: cannot parse",
		"a;\nb;\n}\nc;":                  "main:2: cannot parse",
		"a;\nb":                          "main:2: cannot parse",
		"a;\nb 'open;\n\nc;":             "main:2: cannot parse",
		"\ninclude gone;":                "main:2: include: gone is missing",
		"include loop;":                  "loop:1: include: blocks and includes are nested",
		"server {\nlimit_req zone=z;\n}": "main:2: limit_req: no limit_req_zone",
		"limit_req_zone $uri zone=z:1m rate=1r/h;":        "main:1: limit_req_zone: the rate",
		"server {\naccess_log x nameless;\n}":             "main:2: access_log: no log_format",
		"server {\nlimit_req_status 200;\n}":              "main:2: limit_req_status",
		strings.Repeat("a{", maxBraces+1):                 "main:1: the configuration is too large",
		"# configuration file /n/nginx.conf:\ninclude z;": "/n/nginx.conf:1: include: /n/z is missing",
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestADumpIsReadWithItsIncludesAndConnectionZones(t *testing.T) {
	c := mustRead(t, `nginx: configuration file /n/nginx.conf test is successful
# configuration file /n/nginx.conf:
http { include conf.d/*.conf; }

# configuration file /n/conf.d/api.conf:
limit_conn_zone $binary_remote_addr zone=open:1m;
limit_req_zone $http_x_team zone=team:1m rate=1r/s;
log_format timed '$remote_addr $status $request_time';
server { access_log a.log timed; limit_conn open 3; limit_req zone=team; }
`)
	if l := c.Provider.Limits; len(l) != 1 || l[0].Capacity != 3 || l[0].Algorithm.String() != "concurrency" || l[0].Scope.String() != "address" {
		t.Errorf("limits: %+v", l)
	}
	if want := "/n/conf.d/api.conf:2: the zone team counts by $http_x_team, which the log lacks, so its refusals are unknown"; !slices.Equal(c.Warnings, []string{want}) {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestALineIsSplitByItsFormat(t *testing.T) {
	for _, c := range []struct{ format, line, want string }{
		{`'$request_uri|$status|${request_time}s'`, "/a|b|429|0.1s", "/a|b,429,0.1"},
		{`'$time_local $request $status'`, "25/Dec/2026:15:25:45 +0000 GET /x HTTP/1.1 200", "25/Dec/2026:15:25:45 +0000,GET /x HTTP/1.1,200"},
		{`'$host$uri$is_args$args\t$status'`, "h/x?y\t200", "h,/x?y,200"},
		{`'"$http_a" $status'`, `"a\x22b" 200`, `a"b,200`},
		{`escape=none '$http_a $status'`, `a\x22 b 200`, `a\x22 b,200`},
		{`escape=json '{"a":"$http_a","b":"$http_b"}'`, `{"a":"x\",\"b\":\"","b":"\\"}`, `x","b":",\`},
		{`'$remote_addr $http_a $status'`, "INFO fetched 200", ""},
	} {
		f := mustRead(t, "log_format f "+c.format+"; server { access_log a f; }").Formats[0]
		values := make([]string, len(f.Variables))
		if !f.Split(c.line, values) {
			values = nil
		}
		if got := strings.Join(values, ","); got != c.want {
			t.Errorf("%s: got %q, want %q", c.format, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sites, `192.0.2.1 - - [25/Dec/2026:15:25:45 +0000] "GET /x HTTP/1.1" 429 52 "-" "a"`)
	f.Add("log_format f escape=json '$a$uri $status'; server { access_log a f; location ~ (?!x) { } }", "/%2e/../ 200")
	f.Fuzz(func(t *testing.T, text, line string) {
		c, err := read(text)
		if err != nil {
			return
		}
		for _, format := range c.Formats {
			format.Split(line, make([]string, len(format.Variables)))
			if format.Zones(line, line, true) == nil {
				t.Error("a call has no zones")
			}
		}
	})
}
