package remote

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"
)

const (
	scrapeTimeout  = 10 * time.Second
	requestTimeout = time.Minute // of a query
	maxReply       = 128 << 20   // bytes of a reply, once decompressed
	maxRedirects   = 10
	maxWait        = time.Hour
)

// A server is an address and the means to ask it. Its errors hold no credential.
type server struct {
	url    *url.URL
	name   string
	client *http.Client
	now    func() time.Time
	masker
}

func newServer(address string, o Options) (*server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the address is not a URL such as http://127.0.0.1:9090")
	}
	s := &server{url: u, name: nameOf(u), now: o.clock.now}
	s.hideURL(u)

	settings := config.DefaultHTTPClientConfig
	settings.ProxyFromEnvironment = true
	if o.HTTPConfig != "" {
		loaded, _, err := config.LoadHTTPConfigFile(o.HTTPConfig)
		if err != nil {
			return nil, fmt.Errorf("%s: %s", o.HTTPConfig, s.mask(err.Error()))
		}
		settings = *loaded
		s.hideSettings(loaded)
	}
	s.client, err = config.NewClientFromConfig(settings, "ratetop", config.WithUserAgent("ratetop"))
	if err != nil {
		return nil, fmt.Errorf("%s: %s", o.HTTPConfig, s.mask(err.Error()))
	}
	if settings.FollowRedirects {
		// The client would add the config's headers to a request for any host.
		secretive := o.HTTPConfig != "" || u.User != nil || u.RawQuery != ""
		s.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
			next.Header.Del("Referer")
			if secretive && (next.URL.Host != u.Host || next.URL.Scheme != u.Scheme) {
				return fmt.Errorf("it redirects to %s://%s, which is not sent this address's credentials", next.URL.Scheme, next.URL.Host)
			}
			if len(via) >= maxRedirects {
				return errors.New("too many redirects")
			}
			return nil
		}
	}
	return s, nil
}

// A refusal is a reply that is not a success.
type refusal struct {
	status int
	wait   time.Duration // zero unless it asks us to come back later
	body   []byte        // the first bytes of the reply
	reason string
}

func (r *refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status)))
	switch {
	case r.wait > 0:
		return fmt.Sprintf("%s; it asks for a pause of %s", text, r.wait.Round(time.Second))
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return text + "; give credentials with --http.config.file"
	case r.reason != "":
		return text + ": " + r.reason
	}
	return text
}

// A request is one question for a server. One with a form is a POST.
type request struct {
	path        string
	query, form url.Values
	accept      string
	timeout     time.Duration
}

// ask gives read the decompressed body of a successful reply.
func (s *server) ask(ctx context.Context, r request, read func(replyBody) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := s.exchange(ctx, r, read)
	if _, refused := errors.AsType[*refusal](err); err == nil || refused || errors.Is(err, errTooLarge) {
		return err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no full reply within %s", r.timeout)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapping quotes the URL
	}
	return errors.New(s.mask(err.Error()))
}

func (s *server) exchange(ctx context.Context, r request, read func(replyBody) error) error {
	u := *s.url
	if r.path != "" {
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/")+r.path, ""
	}
	if len(r.query) > 0 {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+r.query.Encode(), "&")
	}
	method, body := http.MethodGet, io.Reader(nil)
	if r.form != nil {
		method, body = http.MethodPost, strings.NewReader(r.form.Encode())
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), body)
	if err != nil {
		return err
	}
	req.Header.Set("Accept-Encoding", "gzip")
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.form != nil {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	reply, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	content, err := decompressed(reply.Body)
	if reply.StatusCode/100 != 2 {
		refused := &refusal{status: reply.StatusCode, wait: s.retryAfter(reply)}
		if err == nil {
			refused.body, _ = io.ReadAll(io.LimitReader(content, 16<<10))
		}
		return refused
	}
	if err != nil {
		return err
	}
	_, unpacked := content.(*gzip.Reader)
	return read(replyBody{content, unpacked || reply.ContentLength >= 0 || len(reply.TransferEncoding) > 0 || reply.ProtoMajor > 1})
}

// A replyBody is what ask gives to be read.
type replyBody struct {
	io.Reader
	framed bool // its end is marked, so that reading fails if the connection breaks before it
}

func (s *server) retryAfter(reply *http.Response) time.Duration {
	if reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return max(time.Duration(min(seconds, maxWait.Seconds())*1e9), time.Second)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(reply.Header.Get("Date"))
	if err != nil {
		now = s.now()
	}
	return min(max(until.Sub(now), time.Second), maxWait)
}

func decompressed(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Equal(head, []byte{0x1f, 0x8b}) {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

var errTooLarge = fmt.Errorf("the reply is over %d MB; ask for less", maxReply>>20)

// fetch returns the body of a successful reply.
func (s *server) fetch(ctx context.Context, r request) (body []byte, err error) {
	err = s.ask(ctx, r, func(content replyBody) (err error) {
		body, err = io.ReadAll(io.LimitReader(content, maxReply+1))
		if len(body) > maxReply {
			return errTooLarge
		}
		return err
	})
	return body, err
}
