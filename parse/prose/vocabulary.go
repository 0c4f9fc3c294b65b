package prose

// A mark is what a word or a phrase is evidence of. One can have several.
type mark uint64

const (
	// What a number's neighbours say of it.
	statusCue     mark = 1 << iota // before any status
	failureBefore                  // before one of the statuses that ratetop is about
	failureAfter                   // after one
	reason                         // a status's own name
	counted                        // after a number that is a quantity
	notStatus                      // before a number that is something else
	method
	httpWord

	// Refusals.
	refusalCode  // a provider's code or exception, which holds under any status
	refusal      // says it outright
	vagueRefusal // is one only in a line about an API
	rateLimit    // is a refusal beside exceeded
	vagueLimit   // the same, in a line about an API
	exceeded
	adjective // a refusal that can also describe a thing: a rate-limited client
	clause    // after an adjective, shows that it describes nothing
	apiWord

	// What only looks like a response.
	otherProtocol // its numbers and limits are not HTTP's
	otherResource // what ran out is no allowance of calls
	tooLarge      // the message was over a size, which gRPC gives the code of a refusal
	ownLimiter    // the client held itself back
	denies        // what follows did not happen
	supposes      // the same, unless the line is a complaint
	deniedAfter   // what came before did not happen
	supposedAfter // the same, unless the line is a complaint
	setting
	upon
	level
	complaint
	frame // starts an indented line of a stack trace

	// Waits and retries.
	waitBefore  // the server's wait follows
	waitAfter   // the server's wait came before
	bareSeconds // a wait after it needs no unit
	quotedWait  // the server's wait follows if this is a name in a body
	asksWait    // any wait in the line is the server's
	retry
	retrying
	backoff
	givesUp
	timeUnit
	timeout
	httpClient

	// Durations.
	timed    // the call's duration follows
	finished // the same, after "in"
	pause    // a length of time beside it is no duration of a call

	// Stated limits.
	limitValue // the size of the limit follows
	limitWord  // the same, if the text also gives a period
	per
	period
	calls
	tokens

	help     // a link that follows is for people
	linkName // the link that follows is the one that was called
	filler   // is skipped on the way back from a status or a refusal
	noun     // is skipped on the way forward
	joiner   // stands between the statuses of a list
	errorWord

	// These come from a word's form.
	number
	link
	path
)

// vocabulary gives the phrases of each mark, between commas. A phrase matches in any case, and with its words joined
// in any way: "rate limited" is also RATE_LIMITED, rateLimited and ratelimited. The longest phrase wins, and has only
// its own marks. Korean matches by syllable, so endings and spacing do not matter.
var vocabulary = []struct {
	marks   mark
	phrases string
}{
	{statusCue, `status, status code, response code, response, http, http code, http status, responded with, replied with,
		상태, 상태 코드, 응답, 응답 코드`},
	{failureBefore, `error, err, client error, server error, error code, exception, code, returned, returning, responded, answered, got, received, failed, failure,
		failed with, rejected, refused, hit, encountered, result, 에러, 오류, 실패, 코드, 초과, 제한`},
	{failureAfter, `error, client error, server error, response, status, status code, received, returned, from, encountered, detected,
		unknown status, 발생, 에러, 오류, 응답, 수신, 감지, 상태, 로 실패, 재시도, 한도`},
	{counted, `ms, s, sec, seconds, minutes, b, kb, mb, byte, bytes, tokens, rows, items, records, results, messages, files, lines, orders,
		products, users, entries, events, objects, times, of, new, callbacks, calls, requests, expected, 건, 개, 원, 명, 초, 회, 밀리`},
	{notStatus, `exit, exit code, exit status, exited with, exited with code, exited with status, line, pid, port, id, page, row, expected,
		expecting, want, wanted`},
	{method, `get, post, put, patch, delete, head, options, connect`},
	{statusCue | httpWord | failureAfter, `http return code`},
	{httpWord, `http, https, http code, http status, client error, server error`},

	{refusalCode, `rate limit error, rate limit exception, rate limited error, rate limited exception, rate limit exceeded exception,
		too many requests exception, too many requests error, throttle exception, throttler exception, throttle requests exception`},
	{refusalCode, `throttling exception, throttled exception, throttling error, request throttled exception, ec 2 throttled exception,
		provisioned throughput exceeded, provisioned throughput exceeded exception`}, // AWS
	{refusalCode, `request rate too large, request rate is large, subscription requests throttled, activity limit reached`}, // Azure
	{refusalCode | asksWait, `flood wait, flood premium wait, flood control exceeded, telegram retry after, slow mode wait`},
	{refusalCode, `too much request weight, too many visits, too many new orders`},             // Binance, Bybit
	{refusalCode, `limit req exits, limit count exits, limit conn exits`},                      // APISIX
	{refusalCode, `over query limit, over daily limit`},                                        // Google Maps
	{refusalCode, `egw 00201, egw 00133, 초당 거래 건수를 초과`},                                        // Korea Investment
	{refusalCode, `gw rate limit, gw quota limit`},                                             // Naver
	{refusalCode, `limited number of service requests exceeds, forbidden consecutive request`}, // data.go.kr, Toss
	{refusal, `too many requests, too many request, too much requests, too many calls, too many api requests, too many api calls, too many concurrent requests,
		rate limited, being rate limited, request rate limited, call rate limited, request throttled,
		 request was throttled, request is throttled, request has been throttled,
		over rate limit, over the rate limit, requests too frequent, requests are too frequent, request too frequent,
		requests too quickly, requests too fast, doing that too much, doing that a lot, abuse detection mechanism, out of call volume quota,
		insufficient quota, exceeded your current quota, exceeded your quota for, resource has been exhausted, spike arrest violation, rate limit quota violation,
		service invoked too many times, our standard api rate limit, our standard api call frequency, wait a few minutes before you try again,
		rejected by rate limit, rejected by rate limiter, blocked by rate limit, blocked by rate limiter, blocked by rate limiting,
		요청이 너무 많, 너무 많은 요청, 호출이 너무 많, 너무 많은 호출, 과도한 요청, 과도한 호출, 요청이 너무 빈번, 요청 과다, 호출 과다`},
	{vagueRefusal, `throttled, due to rate limit, due to rate limits, due to rate limiting, because of rate limit, because of rate limiting,
		스로틀링`},
	{vagueRefusal | apiWord, `resource exhausted, rate exceeded, throttled by, reduce your request rate`},
	{rateLimit, `rate limit, rate limits, request limit, requests limit, request rate, call limit, calls limit, call rate, api limit,
		api limits, api quota, api usage limit, request quota, call quota, query limit, qps, qps limit, rpm limit, tpm limit, tps limit,
		throttle limit, throttling limit, burst limit, frequency limit, secondly limit, number of requests, number of calls,
		number of api calls, 호출 한도, 호출 제한, 호출 횟수, 호출 건수, 호출 수, 호출량, 호출 허용량, 요청 한도, 요청 제한, 요청 횟수, 요청 건수, 요청 수, 요청량,
		요청 개수, 요청 빈도, 호출 빈도, 속도 제한, 쿼리 한도, 레이트 리밋, 트래픽 제한, 트래픽 한도, api 한도, api 제한`},
	{vagueLimit, `quota, quotas, usage limit, usage limits, daily limit, hourly limit, monthly limit, per minute, per second, per hour, per day,
		한도, 쿼터, 할당량, 사용량, 허용량, 초당, 분당`},
	{exceeded, `exceeded, exceed, exceeds, exceeding, reached, hit, exhausted, breached, triggered, tripped, surpassed, crossed, used up, depleted,
		encountered, detected, 초과, 도달, 차단, 거부, 소진, 걸렸, 걸림, 넘었`},
	{adjective, `rate limited, throttled`},
	{clause, `by, on, for, at, in, from, with, while, when, until, after, again, and, so, due, because, sleeping, sleep, waiting, wait, pausing,
		skipping, fetching, calling, sending, backoff, backing off, retry, retrying, will, will retry, error`},
	{apiWord, `api, apis, compute units, http, https, rpc, grpc, request, requests, call, calls, endpoint, status, status code, response, upstream, googleapi,
		googleapis, google, gemini, openai, youtube, github, graph ql, shopify, aws, s 3, error occurred, operation, quota metric,
		anthropic, claude, gpt, llm, azure, gcp, firebase, firestore, big query, deep l, slack, discord, twitter, facebook, stripe, kakao, naver,
		호출, 요청, 카카오, 네이버, 쿠팡`},

	{otherProtocol, `smtp, smtpd, esmtp, smtplib, rcpt, mail from, ehlo, postfix, ftp, ftplib, amqp, sip, irc, nntp, active x, vba, vb script,
		automation server, callbacks suppressed, messages suppressed, messages lost, imuxsock, imjournal, journald, printk, net ratelimit`},
	{otherResource, `cpu, cpus, gpu, cfs, cgroup, thermal, temperature, disk, memory, oom, heap, storage, mailbox, inode, inodes, errno, file system,
		size, container, allocate, allocating, pods, resource quota, dom exception, card, credit, withdrawal, too many pings,
		space, threshold, frame, bandwidth,
		디스크, 메모리, 용량, 카드, 결제, 이체, 출금, 대출, 크기`},
	{otherResource | tooLarge, `larger than, too large, too big, exceeds maximum size`},
	{ownLimiter, `client side, client rate limiter, local limiter, local rate limiter, local rate limit, internal rate limit, own rate limit,
		self imposed, self throttling, preemptively, pre emptively, proactively, work queue, ratelimit.exception,
		waiting for token, waiting for a token, waiting for permit, waiting for a permit, waiting for slot, waiting for a slot, 자체`},
	{denies, `avoid, avoids, avoiding, prevent, prevents, preventing, recovered from, recovering from, recovered after, resumed after,
		resuming after, succeeded after, no longer, not, never, t, may, might, could, will be, would be, about to, almost, nearly, close to,
		approaching, before, risk of, raise, throw, except, catch, rescue, import, class, def, test, simulate, simulating, simulated, mock`},
	{supposes, `no, zero, without, number of, count of, total, if, whether, when, whenever, searched for, unless, in case of, handle, handles, retry on, retries on,
		retry for, retry status codes, retry statuses, retryable status codes, retryable statuses, retryable errors, retryable exceptions,
		retry exceptions, force list, 재시도 대상, 재시도 설정, 재시도 설정값, 재시도 정책`},
	{deniedAfter, `false, none, cleared, lifted, resolved, recovered, ended, 없, 미발생, 하지 않, 되지 않, 해제, 해소, 복구, 임박, 예상, 우려`},
	{supposedAfter, `handler, handling, policy, counter, 방지, 예방, 시, 때, 경우, 하면, 되면, 받으면, 대비, 여부, 총`},
	{setting, `will, would, will retry, policy, config, configured, configuration, setting, settings, set to, enabled, disabled, registered,
		ready, initialized, initialised, should, passed, summary, stats, 설정, 통계, 집계`},
	{upon, `on, for, upon`},
	{level, `warn, warning, wrn, error, err, fatal, critical, severe`},
	{complaint, `failed to, failed for, failed with, giving up, aborted, 실패`},
	{frame, `at, file, raise, throw, return, if, elif, except, from, def, class, await, self, assert`},

	{waitBefore, `try again in, try again after, please retry in, please wait, must wait, need to wait, wait of, wait for at least,
		available in, available again in, reset in, resets in, reset after, resets after, take a break for, banned for, blocked for,
		asked to wait, asked us to wait, 남은 시간`},
	{waitBefore | bareSeconds, `retry after, retry will occur after, flood wait, flood premium wait, slow mode wait`},
	{waitAfter, `as requested, as instructed, per retry after, from retry after, before retrying your, 후 다시 시도해, 후에 다시 시도해, 후 다시 시도하세요,
		후에 다시 시도하세요, 후 다시 시도하십시오, 후에 다시 시도하십시오, 후 다시 요청해, 후에 다시 요청해, 후 재시도해, 후에 재시도해, 후 재시도하세요,
		후에 재시도하세요, 후 재시도 가능, 뒤에 다시 시도해`},
	{quotedWait, `retry delay`},
	{retry, `retry, retry attempt, retry on, retry for, retrying, will retry, 재시도`},
	{retrying, `retrying, will retry, will retry after, to retry, before retry, on retry, scheduling retry, retry scheduled, will try again in,
		will try again after, 재시도 합니다, 재시도 중, 재시도 예정`},
	{backoff, `backing off, 후 재시도`},
	{givesUp, `give up, gave up, giving up, no more retries, not retrying, retries exceeded, max retries exceeded,
		retries exhausted, 재시도 포기, 재시도 초과, 재시도 중단`},
	{timeout, `timed out, timeout of, deadline exceeded, timeout exceeded, read timeout, connect timeout, timeout error, timeout exception,
		i/o timeout, etimedout`},
	{httpClient, `http connection pool, https connection pool`},

	{timed, `took, taken, elapsed, duration, latency, time, rtt, 소요, 소요 시간, 응답 시간, 처리 시간`},
	{finished, `completed, complete, finished, done, succeeded, success, fetched, responded, returned, answered, failed, rejected, refused`},
	{pause, `wait, waiting, waited, sleep, sleeping, slept, delay, pause, pausing, backoff, cooldown, cool, reset, until, before, later, left,
		remaining, ago, window, interval, timeout, penalty, ban, block, blocked, throttle, queue, queued, total, 후, 뒤, 대기, 동안, 간, 남`},

	{limitValue, `quota value, quota limit value`},
	{limitWord, `limit, rate limit, request limit, api limit, daily limit, hourly limit, quota, 한도`},
	{per, `per, every, each, in`},
	{calls, `requests, request, req, reqs, calls, call, api, queries, compute units, 회, 건`},
	{tokens, `tokens, token, 토큰`},

	{help, `see, visit, docs, doc, documentation, documentation url, help, check, refer, head to, go to, learn more, read more, more info,
		more information, details, upgrade, upgrading, contact, increase, report this, report it, report the issue,
		file an issue, open an issue, support, 참고, 참조, 문의, 안내`},
	{linkName, `url, uri, endpoint`},
	{filler, `a, an, the, any, is, was, were, be, been, being, are, have, has, of, with, we, it, you, your, our, api, server, request, requests,
		call, calls, get, gets, getting, got, returns, returned, receive, receives, hit, hits, hitting, reaching, exceeding, rejected, code,
		codes, new, yet, 코드`},
	{noun, `too many requests, error, errors, exception, response, responses, count, total, today, in the last hour, in the last minute, is,
		was, has, been, 에러, 오류, 응답, 발생, 수신, 횟수, 건수, 을, 를, 이, 가, 은, 는, 할, 한, 인, 일, 될, 된`},
	{joiner, `or, and, 또는, 및`},
	{errorWord, `error, exception, fault`},

	// These have no meaning, and keep a shorter phrase from matching.
	{0, `cache hit, cannot exceed, hit ratio, max retries, reached max retries, 시간 초과, 요청 제한 시간, 호출 제한 시간,
		요청 수신, 요청 수행, 호출 수행, 요청 수정, 요청 수락, 시작, 시도, 개발, 회원, 초기`},
}

// periods gives the words for the window of a limit, by its seconds.
var periods = map[float64]string{
	1:     `per second, per sec, secondly, 초당`,
	60:    `per minute, per min, 분당`,
	3600:  `per hour, hourly, hourly limit, 시간당`,
	86400: `per day, daily, daily limit, 일일, 하루`,
}
