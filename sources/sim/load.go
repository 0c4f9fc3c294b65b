package sim

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"
)

// A Format is a kind of log.
type Format string

// The formats. Text is an application's ordinary log, in which one line in fifty is a call. Prose is one in which a
// third of the lines give a status in words, with no URL.
const (
	JSON  Format = "json"
	Nginx Format = "nginx"
	Text  Format = "text"
	Prose Format = "prose"
)

// A Load is a busy integration's endless log, for timing: 40 endpoints with ids, two jobs on every fifth key, a real
// bucket for each key and a few percent refused. No job retries.
type Load struct {
	// Drain is the calls a second that each bucket allows. A live load that is written faster is mostly refused.
	Drain float64

	format  Format
	rng     *rand.Rand
	began   time.Time
	now     time.Duration
	live    bool
	buckets []bucket
	count   int
}

// NewLoad starts a log at a time. With the zero time, its lines carry the time at which they are written.
func NewLoad(format Format, keys int, start time.Time) *Load {
	l := &Load{Drain: drainPerSecond, format: format, rng: rand.New(rand.NewPCG(7, 7)), began: start, live: start.IsZero(), buckets: make([]bucket, keys)}
	if l.live {
		l.began = time.Now()
	}
	return l
}

var (
	loadResources = []string{"orders", "products", "categories", "coupons", "suppliers", "carriers", "boards", "customers", "bundles", "points"}
	loadJobs      = []string{"order-sync", "stock-push", "review-import", "price-feed", "coupon-issue", "catalog-crawl", "settlement", "shipping-poll"}
	loadChatter   = []string{
		"%s INFO  [worker-3] c.e.shop.OrderService : stored order %d in 212 ms, 3 items, total 48000\n",
		"%s DEBUG [pool-1] c.z.hikari.HikariPool : pool stats (total=10, active=2, idle=8, waiting=0) after check %d\n",
		"%s WARN  [scheduler] c.e.shop.StockJob : 상품 %d의 재고가 부족합니다, 다음 실행에서 다시 확인합니다\n",
		"%s ERROR [worker-1] c.e.shop.Mailer : template not found\n\tat com.example.shop.Mailer.render(Mailer.java:%d)\n",
	}
)

// Write adds lines to the log.
func (l *Load) Write(to io.Writer, lines int) error {
	w := bufio.NewWriterSize(to, 1<<16)
	for range lines {
		l.count++
		if l.now += time.Duration(l.rng.ExpFloat64() / (1.1 * float64(len(l.buckets))) * 1e9); l.live {
			l.now = time.Since(l.began)
		}
		if _, err := w.WriteString(l.line()); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (l *Load) line() string {
	const iso = "2006-01-02T15:04:05.000Z"
	rng, at := l.rng, l.began.Add(l.now).UTC()
	if l.format == Text && l.count%50 != 0 {
		return fmt.Sprintf(loadChatter[rng.IntN(len(loadChatter))], at.Format(iso), rng.IntN(100_000))
	}
	k := rng.IntN(len(l.buckets))
	if rng.IntN(10) == 0 {
		k = rng.IntN(max(len(l.buckets)/16, 1))
	}
	b := &l.buckets[k]
	b.level, b.at = max(b.level-l.Drain*(l.now-b.at).Seconds(), 0), l.now
	status, took, wait := 200, 10+rng.IntN(20), ""
	switch luck := rng.IntN(1000); {
	case b.level > capacity-1:
		status = 429
	case luck < 3:
		status = []int{503, 401, 403}[luck]
	default:
		b.level, took = b.level+1, 40+rng.IntN(220)
	}
	if status == 429 || status == 503 {
		wait = fmt.Sprintf(`,"retry-after":"%d"`, []int{1, 2, 5, 30}[rng.IntN(4)])
	}
	method, path := "GET", "/api/v2/admin/"+loadResources[rng.IntN(len(loadResources))]
	switch id := rng.IntN(1_000_000); rng.IntN(4) {
	case 0:
		path += fmt.Sprint("?limit=100&offset=", l.count%80*100)
	case 1:
		path += fmt.Sprint("/", id)
	case 2:
		method, path = "PUT", fmt.Sprint(path, "/", id)
	default:
		path += fmt.Sprint("/", id, "/items")
	}
	job := loadJobs[k%len(loadJobs)]
	if k%5 == 0 && l.count%2 == 1 {
		job = loadJobs[(k+1)%len(loadJobs)]
	}
	if l.format == Prose {
		return at.Format(iso) + l.sentence(job, k, status, took)
	}
	if l.format == Nginx {
		return fmt.Sprintf(`10.%d.%d.%d - mall%d [%s] "%s %s HTTP/1.1" %d %d "-" "%s/1.4"`+"\n",
			k>>16, k>>8&255, k&255, k, at.Format("02/Jan/2006:15:04:05 -0700"), method, path, status, 80+rng.IntN(8920), job)
	}
	return fmt.Sprintf(`{"time":"%s","level":"info","msg":"api call","job":"%s","key":"mall%d","method":"%s","url":"https://mall%d.cafe24api.com%s",`+
		`"status":%d,"duration_ms":%d,"request_id":"%016x","headers":{"content-type":"application/json","x-api-call-limit":"%.0f/40"%s}}`+"\n",
		at.Format(iso), job, k, method, k, path, status, took, rng.Uint64(), math.Ceil(b.level), wait)
}

// sentence is a line of Prose after its time.
func (l *Load) sentence(job string, key, status, took int) string {
	level, outcome := "INFO", "finished"
	var text string
	switch l.count % 3 {
	case 0:
		if status != 200 {
			level, outcome = "ERROR", "failed"
		}
		text = fmt.Sprintf("mall%d sync request %s with status code %d after %d ms", key, outcome, status, took)
	case 1:
		text = fmt.Sprintf("saved %d rows for mall%d in batch %d", l.rng.IntN(600), key, l.count/3)
	default:
		text = fmt.Sprintf("cache refresh for mall%d took %d ms, %d entries kept", key, took, l.rng.IntN(500))
	}
	return fmt.Sprintf(" %s [%s] shop.sync.Worker - %s\n", level, job, text)
}
