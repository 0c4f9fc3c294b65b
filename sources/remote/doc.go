// Package remote holds the sources that are asked rather than read: metrics endpoints and query back ends.
//
// # Prometheus
//
// The server sums each family's rise by the labels that are read, four families at a time. A new series counts from 0,
// unless its process had run for over 15 minutes before the first scrape; then it counts from its lowest value in that
// step. A series that is missing for over 15 minutes is new again. Live, a sample may be a minute late, and a slow
// server is left idle for as long as it took. Prometheus 2.42 cannot look past a failed scrape of a native histogram,
// which may then count anew.
//
// # VictoriaLogs
//
// Lines come in pages of 20,000. Live, the source asks how many lines each recent second has, and fetches the seconds
// that have grown. It looks back 5 minutes, or less past 2 million lines. Lines with one timestamp come in any order.
package remote
