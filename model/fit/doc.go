// Package fit finds the limiter that would have refused the calls that were refused, and only those. It is pure: the
// same evidence gives the same limits. Package learn decides when to fit, and to which calls.
//
// Fit costs hundreds of passes over the calls; Holds and Deepen cost a few. A fit has these steps:
//
//  1. Place each call at the time when the limiter decided it (trace.go). A log does not say when that was, so several
//     timings are tried. Calls that are logged in whole seconds are spread evenly over their second.
//  2. Measure the load that each call met under a shape: an algorithm with a rate or a window (search.go).
//  3. Score the whole capacity that best splits accepted calls from refused ones (score.go). Where headers state the
//     use, loads are held against those readings instead (headers.go).
//  4. Choose among the candidates that tie, by what else is known, and judge the choice (choose.go, holds.go).
//  5. Ask whether calls are missing (missing.go), and whether the log shows a bucket's size (size.go).
//
// Where one limit leaves refusals unexplained, those that it explains alone are set aside and the rest are fitted.
// Even spreading hides a bucket that holds about a second's calls or less, so a log of whole seconds is also held
// against what it tells for certain: each line's second, and their order (bounds.go).
//
// # What is tried
//
//   - Leaky buckets, at 0.67 to 6 times the least rate that the calls after a refusal need.
//   - Windows of each second up to 30, of round lengths up to a day, and of what Retry-After or a reset suggests. Fixed
//     and weighted ones start on the clock (UTC) or at a first call.
//   - Concurrency, when most accepted calls have a duration.
//
// Rate limits are tried with refused calls free and counted, and as unused or already in use at the first line. Ties
// are broken by a stated size, a Retry-After that varies, resets, a stated window, and the limits that the key or its
// siblings had. Two limits are kept if both fit three times better than one, the larger has the lower rate, and one
// rate is sure. A range holds the candidates with at most 1.5 times the errors of the best, plus one. It is not a
// confidence interval.
//
// A bucket that stays nearly full refuses the same calls at any size. Its size is known only if the log shows it empty
// and then full, and is otherwise a lower bound.
//
// # Confidence
//
// A fit to refusals has high confidence when all of these hold:
//
//   - it splits accepted calls from refused ones cleanly, explains 90% of refusals, and would have refused at most 4%
//     of accepted calls;
//   - every rate that ties is within 12% of its own;
//   - it rests on 3 spells, or separate runs, of refusal (6 if refused calls count), over 1.5 windows or the time that
//     the bucket takes to drain;
//   - with whole-second times, its window is at least 4 s;
//   - at most 5% of the refusals come from jobs that log errors only, and the calls are not sampled spans.
//
// A bucket from whole seconds needs lines in order, a size of 3 or more, a range within 15% below and 12% above its
// rate, refusals over 4 s and the time that it takes to drain, and that none of 100 shuffles of the outcomes fits as
// well. Headers whose readings no limit explains make its confidence low.
//
// # Accuracy
//
// The tables count simulated logs, which were also used in development. "Found" means the rate within 5%, and the size
// within 15% or 2 calls, or a true lower bound in a log begun midway. The tests read the tables from this comment, and
// fail on a worse figure. By default they draw the first tenth of the logs, and allow for that sample. To draw all:
//
//	go test ./model/fit -v -draws 400
//
// Limiters and clients are drawn at random: three kinds of pacing and five of retry; a quarter with whole-second times,
// a quarter with no durations, a quarter begun midway. Concurrency always has durations.
//
//	| 400 logs each of | With enough refusals | Found | With high confidence | No fit | High confidence, rate over 15% off |
//	| leaky | 396 | 361 | 269 | 13 | 0 |
//	| fixed | 400 | 374 | 356 | 5 | 0 |
//	| sliding | 309 | 254 | 212 | 22 | 2 |
//	| weighted | 291 | 232 | 202 | 11 | 0 |
//	| concurrency | 400 | 400 | 400 | 0 | 0 |
//
//	| 200 logs of | Both found |
//	| a bucket in front of a window | 148 |
//
//	| No limit to see, 400 logs each | Low confidence | High confidence |
//	| random refusals | 1 | 0 |
//	| one overload | 34 | 0 |
//	| three outages | 28 | 1 |
//	| a third of the traffic | 9 | 0 |
//
//	| Missing, in 200 logs each of a bucket or a fixed window | Rate within 20% | Further off, low confidence | Further off, high confidence |
//	| a tenth of the calls | 106 | 12 | 2 |
//	| half of the calls | 1 | 22 | 2 |
//	| three successes in four | 0 | 17 | 0 |
//
// In whole seconds, four workers that back off send 13 s of work, steadily or in four batches, against buckets that
// drain 2 to 20 a second:
//
//	| Size, 400 logs each | Got a limit | Its range starts within 1.2 times below the rate | Above the rate |
//	| 1, steady | 306 | 54 | 0 |
//	| 1, in batches | 325 | 41 | 0 |
//	| 2, steady | 338 | 338 | 0 |
//	| 2, in batches | 345 | 338 | 0 |
//	| 3 to 10, steady | 384 | 384 | 0 |
//	| 3 to 10, in batches | 400 | 400 | 0 |
//	| 11 to 31, steady | 399 | 399 | 0 |
//	| 11 to 31, in batches | 400 | 400 | 0 |
package fit
