package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTextMentionsNobodyAndLinksNowhere(t *testing.T) {
	for text, want := range map[string]string{
		"<!channel> <@U1> <#C1>":            "&lt;!channel&gt; &lt;[@]U1&gt; &lt;[#]C1&gt;",
		"@here @all &#64;channel":           "[@]here [@]all &amp;#64;channel",
		"[pay](/x) [a]: /y @(z)":            "[pay] (/x) [a] : /y [@] (z)",
		"https://a.example.COM/x":           "https[:]//a.example[.]COM/x",
		"www.host.internal mailto:a":        "www[.]host.internal mailto[:]a",
		"shop。com 10.0.0.1 a.한국 a.com에서":    "shop[.]com 10.0.0[.]1 a[.]한국 a[.]com에서",
		"~town-square #ops":                 "[~]town-square [#]ops",
		"app.log is at ~80%. 2.5 s. 03:05.": "app.log is at ~80%. 2.5 s. 03:05.",
	} {
		if got := defang(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzDefang(f *testing.F) {
	f.Add("<!here> @all [a](http://b.com) @(x)")
	live := regexp.MustCompile(`[<>]|://|\]\(|@[^\]]`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := defang(text); live.MatchString(got) {
			t.Errorf("%q gives %q", text, got)
		}
	})
}

func TestRepliesAreToldApartAndShowNoURL(t *testing.T) {
	var posted []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&body) // a wrong body shows below
		posted = append(posted, body.Text)
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", "/moved?status=200")
		http.Error(w, r.URL.String(), status)
	}))
	try := func(status int) error {
		receiver, err := Webhook(fmt.Sprintf("%s/s3cret?status=%d", server.URL, status))
		if err != nil {
			t.Fatal(err)
		}
		err = receiver(t.Context(), Message{Text: "<!channel>"})
		if text := fmt.Sprint(err); strings.Contains(text, "s3cret") || strings.Contains(text, "127.0.0.1") {
			t.Errorf("%d shows the URL: %v", status, err)
		}
		return err
	}
	for status, retried := range map[int]bool{200: false, 307: false, 404: false, 429: true, 503: true} {
		err := try(status)
		busy, isBusy := errors.AsType[busyError](err)
		if (err == nil) != (status == 200) || isBusy != retried || retried && busy.retryAfter != 7*time.Second {
			t.Errorf("%d gives %#v", status, err)
		}
	}
	server.Close()
	if want := slices.Repeat([]string{"&lt;!channel&gt;"}, 5); !slices.Equal(posted, want) {
		t.Errorf("posted %q", posted)
	}
	if _, isBusy := errors.AsType[busyError](try(200)); !isBusy {
		t.Error("a receiver that is down is not retried")
	}
}

func droppedText(count int) Message { return Message{Text: fmt.Sprint("dropped ", count)} }

func TestABusyReceiverLosesNoOrderAndIsToldWhatWasDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var got []string
		q := NewQueue(func(_ context.Context, m Message) error {
			if time.Since(began) == 0 {
				return busyError{errors.New("busy"), 24 * time.Hour}
			}
			got = append(got, m.Text)
			return nil
		}, droppedText, func(error) {})
		want := []string{"0", "dropped 3"}
		for i := range maxQueued + 4 {
			q.Add(Message{Text: strconv.Itoa(i)})
			synctest.Wait()
			if i > 3 {
				want = append(want, strconv.Itoa(i))
			}
		}
		if err := q.Close(t.Context()); err != nil || !slices.Equal(got, want) || time.Since(began) != longestRetryAfter {
			t.Errorf("after %s: %v, %q", time.Since(began), err, got)
		}
	})
}

func TestClosingCutsAPauseShortAndCountsWhatIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up := time.Now().Add(time.Hour)
		q := NewQueue(func(_ context.Context, m Message) error {
			if time.Now().Before(up) || m.Text == "never" {
				return busyError{error: errors.New("down")}
			}
			return nil
		}, droppedText, func(error) {})
		q.Add(Message{})
		q.Add(Message{Text: "never"})
		time.Sleep(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := q.Close(ctx); fmt.Sprint(err) != "stopped with 1 not delivered" {
			t.Error(err)
		}
		time.Sleep(time.Second)
	})
}

func TestACommandGetsTheEventButNoSecretAndIsKilledIfItHangs(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	t.Setenv("HOOK", "https://host/s3cret")
	var out strings.Builder
	c := Command{Line: `cat; echo "[$HOOK]"`, Timeout: time.Minute, Secrets: []string{"https://host/s3cret"}, Output: &out}
	if err := c.Run(t.Context(), Message{JSON: []byte("{}\n")}); err != nil || out.String() != "{}\n[]\n" {
		t.Errorf("%v, %q", err, &out)
	}
	c.Line, c.Timeout = "sleep 600; true", 10*time.Millisecond
	if err := c.Run(t.Context(), Message{}); fmt.Sprint(err) != "killed after 10ms" {
		t.Error(err)
	}
}
