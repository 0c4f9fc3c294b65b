// Package metric turns Prometheus series into the rises and gauge readings of the model.
//
// A family's name gives it a meaning: from the config, from the table of exporters, or from its words. Each series of
// a meaning is then read once, by its labels, and remembered.
//
// # Families
//
// Two families count the same calls if their names differ only in words such as requests, responses and duration, or
// if they are named alike and their counts agree for every status. Exact statuses beat classes, and a counter beats a
// histogram. Byte counters, retry counters and requests for /metrics are not calls. A gauge of what remains, with no
// size, is shown as a percentage of its highest value once it has moved. To add an exporter, put an entry with a
// sample in exporters.go.
//
// # Restarts and processes
//
// A series that appears after the first scrape counts from 0. A counter that falls, or a new start time, is a restart:
// 100, 110, 4, 9 rises by 19. Behind a load balancer, a change of process looks the same at first, so the new counts
// are held until the old process has been away for 8 scrapes. With no start time, a page belongs to a process none of
// whose counters are higher, and the least rise counts. Gauges come from the process that answered last.
//
// # Bad pages
//
// A series of over 64 KB or 128 labels, or with a value over 1e13, is malformed. A page that ends inside a line changes
// no counter, because a number that is cut would pass for a restart.
package metric
