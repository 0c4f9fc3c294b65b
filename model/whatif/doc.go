// Package whatif rebuilds what the jobs on a key wanted to do from what they did, and replays it against limiters.
//
// # Jobs
//
// A job that never retried in the log makes its calls at their logged times. Any other job, and one that is paced,
// batched or scaled, is a queue of requests and a pool of workers, measured from the log:
//
//   - The workers are the most requests that a run had open at once, counting retries and their pauses.
//   - Work arrives when a request starts that a free worker waited for. While the job was behind, work is assumed
//     to have arrived at its earlier rate.
//   - The backoff is the pauses that the job took. A job that obeys Retry-After scales them by the simulated wait.
//   - The cap on tries is where the job gave up, or else four times its most tries and at least 12.
//   - A scaled job whose log has no refusal is assumed to wait for room, and at least a second.
//
// The amount of work is fixed, so a job that really runs for a fixed time finishes sooner than predicted.
//
// # Predictions
//
// A prediction is the mean of up to 15 runs, fewer for a long log. Unlogged callers spend at a steady rate. Where the
// log leaves open that rate, whether buckets are per API, or how calls were spread within a second, the choice that
// best reproduces the observed refusals is used. The unchanged run that is nearest to the log is shown beside it: it
// says that the model could have made the log, not that a prediction is as close. A key is not replayed if that run
// has over three times the observed refusals plus 20.
//
// # Suggestions
//
// Each kind of change is tried on a key's five busiest jobs. Results are ranked by refusals and delay together, and a
// setting comes before new code or a new key. The search never suggests a second key for a Cafe24 mall, slowing a job
// that spends under a tenth of what the busiest does, or a delay of over four times the log's length, the limit's
// window or 10 minutes, whichever is longest.
package whatif
