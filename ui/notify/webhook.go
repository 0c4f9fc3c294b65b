package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"time"
)

// postTimeout is long, because a post that is given up on may yet be shown, and then its retry shows twice.
const postTimeout = 30 * time.Second

// Webhook returns a receiver that posts {"text": "…"}. No error shows any part of the address.
func Webhook(address string) (Receiver, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !validPort(u.Port()) {
		return nil, errors.New("want a URL that starts with https:// or http://")
	}
	client := &http.Client{
		Timeout: postTimeout,
		// Following a redirect would show the URL to another host as the Referer, and could turn the post into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, m Message) error { return post(ctx, client, address, m) }, nil
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}

func post(ctx context.Context, client *http.Client, address string, m Message) error {
	body, err := json.Marshal(struct {
		Text string `json:"text"`
	}{defang(m.Text)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // messages are hours apart
	reply, err := client.Do(request)
	if err != nil {
		return busyError{error: withoutAddress(err)}
	}
	_ = reply.Body.Close() // the body is not read, since it may repeat the URL

	status := reply.StatusCode
	err = fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("%w, and redirects are not followed", err)
	case status/100 == 5, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return busyError{err, retryAfter(reply.Header.Get("Retry-After"))}
	}
	return err
}

// retryAfter reads a number of seconds or a date. Anything else is no wait.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	wait, _ := time.ParseDuration(header + "s")
	return wait
}

// withoutAddress words a failure anew, since Go's own errors quote the URL, its host or the reply.
func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the receiver's host was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is not trusted")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return errors.New("the receiver did not answer in time")
	}
	return errors.New("the receiver gave no HTTP reply")
}
