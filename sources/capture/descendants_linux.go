package capture

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	scanEvery = 200 * time.Millisecond
	// A curl can come and go between two scans, so the opening of its file starts a burst of quick ones.
	burstEvery = 2 * time.Millisecond
	burstScans = 10

	forkedWithoutExec = 0x40 // PF_FORKNOEXEC, among the flags in /proc/PID/stat
)

// isolatedPython matches a command line with -I, -E or -S, under which Python loads no hook.
var isolatedPython = regexp.MustCompile(`^[^\x00]*(?:\x00-[BbdOqsuv]+)*\x00-[BbdOqsuv]*[IES]`)

// watchDescendants prepares before the program starts. The function that it returns notes the descendants of root in
// which no hook runs, until root has ended.
func watchDescendants(unseen *unseenSet) func(root int, ended <-chan struct{}) {
	opened := make(chan struct{}, 1)
	events := watchPrograms(opened)
	return func(root int, ended <-chan struct{}) {
		defer func() { _ = events.Close() }() // it was only read, and may be nil
		tree := processTree{root: root, unseen: unseen}
		for quick := burstScans; ; quick-- {
			pause := scanEvery
			if quick > 0 {
				pause = burstEvery
			}
			select {
			case <-ended:
				return
			case <-opened:
				quick = burstScans
			case <-time.After(pause):
			}
			tree.scan()
		}
	}
}

// watchPrograms signals whenever anyone opens one of the hookless programs in PATH, as starting it does. Without
// inotify it returns nil, and the regular scans remain.
func watchPrograms(opened chan<- struct{}) *os.File {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	for name := range snippetsFor {
		if path, err := exec.LookPath(name); err == nil {
			_, _ = unix.InotifyAddWatch(fd, path, unix.IN_OPEN)
		}
	}
	events := os.NewFile(uintptr(fd), "inotify")
	go func() {
		for buffer := make([]byte, 4096); ; {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			select {
			case opened <- struct{}{}:
			default:
			}
		}
	}()
	return events
}

type processTree struct {
	root   int
	unseen *unseenSet
	inTree map[int]bool // of every process at the last scan
}

func (t *processTree) scan() {
	proc, err := os.Open("/proc")
	if err != nil {
		return
	}
	names, _ := proc.Readdirnames(-1) // what is missed now is found at the next scan
	_ = proc.Close()
	inTree := make(map[int]bool, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && t.holds(pid, inTree) {
			t.judge(pid)
		}
	}
	t.inTree = inTree
}

// holds says whether a process descends from the root, and notes that in inTree. An orphan keeps its place.
func (t *processTree) holds(pid int, inTree map[int]bool) bool {
	if is, known := inTree[pid]; known {
		return is
	}
	is, known := t.inTree[pid]
	if !known {
		p, ok := readProcess(pid)
		if !ok {
			return false
		}
		inTree[pid] = false // ends a circle of parents, which reused ids could make
		is = pid == t.root || t.holds(p.parent, inTree)
	}
	inTree[pid] = is
	return is
}

func (t *processTree) judge(pid int) {
	p, ok := readProcess(pid)
	if !ok || p.flags&forkedWithoutExec != 0 { // it is still its parent's program
		return
	}
	if path, err := os.Readlink(p.dir + "exe"); err == nil {
		p.name = filepath.Base(path) // a script's process is named after the script
	}
	language := languageOf(p.name)
	t.unseen.addLanguage(language)
	if language != "node" && language != "python" {
		return
	}
	switch {
	case pid != t.root && p.isAnotherUsers(): // the command itself opened the capture before it could change its user
		t.unseen.add(Unseen{Name: language + " under another user"})
	case p.lacksHook(language):
		t.unseen.add(Unseen{Name: language + " with an environment of its own"})
	}
}

type process struct {
	dir, name     string
	parent, flags int
}

func readProcess(pid int) (p process, ok bool) {
	p.dir = "/proc/" + strconv.Itoa(pid) + "/"
	stat := p.read("stat")
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[end+1:]))
	if start < 0 || end < start || len(fields) < 7 {
		return p, false
	}
	p.name = string(stat[start+1 : end])
	p.parent, _ = strconv.Atoi(fields[1])
	p.flags, _ = strconv.Atoi(fields[6])
	return p, true
}

// read returns nothing of a process that has ended, or that is another user's.
func (p process) read(name string) []byte {
	text, _ := os.ReadFile(p.dir + name)
	return text
}

func (p process) isAnotherUsers() bool {
	var info syscall.Stat_t
	return syscall.Stat(p.dir, &info) == nil && info.Uid != 0 && int(info.Uid) != os.Geteuid()
}

func (p process) lacksHook(language string) bool {
	if language == "python" && isolatedPython.Match(p.read("cmdline")) {
		return true
	}
	environment := p.read("environ")
	if !bytes.Contains(environment, []byte("PATH=")) {
		return false // it cannot be read, or the program has written its title over it
	}
	return !bytes.Contains(environment, []byte("RATETOP_CAPTURE=")) || !loadsHook[language].Match(environment)
}

var loadsHook = map[string]*regexp.Regexp{
	"node":   regexp.MustCompile(`NODE_OPTIONS=[^\x00]*hook\.cjs`),
	"python": regexp.MustCompile(`PYTHONPATH=[^\x00]*hooks-`),
}
