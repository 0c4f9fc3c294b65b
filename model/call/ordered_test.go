package call

import (
	"testing"
	"time"
)

func ordered(endpoint string, traits Traits) *Ordered {
	c := NewCall(noon, Caller{}, endpoint, 200)
	c.Traits = traits
	return &Ordered{Call: &c, Endpoint: new(NewEndpoint(endpoint))}
}

func TestWhatAnEndpointTells(t *testing.T) {
	type tells struct{ write, item, small, smallWithPage, asksModel bool }
	for name, want := range map[string]tells{
		"GET /orders":               {smallWithPage: true},
		"GET /orders/{id}":          {item: true, small: true, smallWithPage: true},
		"GET /orders/{id}/items":    {item: true, smallWithPage: true},
		"HEAD /orders/{id}":         {item: true},
		"/orders/{id}":              {item: true},
		"PUT /orders/{id}":          {write: true, item: true},
		"PATCH /orders/{id}":        {write: true, item: true},
		"DELETE /orders/{id}":       {write: true, item: true},
		"POST /v1/chat/completions": {write: true, asksModel: true},
		"POST /completions/cancel":  {write: true},
	} {
		c := ordered(name, 0)
		got := tells{c.Endpoint.Write, c.Endpoint.Item, c.SmallFetch(), ordered(name, SmallPage).SmallFetch(), c.AsksModel()}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestARequestIsItsMethodAndURL(t *testing.T) {
	get, put := ordered("GET /a", 0), ordered("PUT /a", 0)
	if get.Request() != 0 {
		t.Error("a call with no URL has a request")
	}
	get.Call.Request, put.Call.Request = 7, 7
	if get.Request() == put.Request() {
		t.Error("two methods make one request")
	}
}

func TestAStartIsBlurredByWholeSecondsOrNoDuration(t *testing.T) {
	timed := ordered("GET /a", 0)
	timed.Call.Duration = 0
	got := [3]time.Duration{timed.Blur(), ordered("GET /a", 0).Blur(), ordered("GET /a", CoarseTime).Blur()}
	if got != [3]time.Duration{0, 500 * time.Millisecond, time.Second} {
		t.Errorf("got %v", got)
	}
}
