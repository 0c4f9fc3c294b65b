// The Node hook of `ratetop run`: it appends a line to the capture file for each HTTP call. It listens on diagnostics
// channels and keeps nothing on the event loop. No error in it may reach the program.
// It is a .cjs file, since a .js file under a "type": "module" folder would load as a module.
'use strict';

// Deno obeys NODE_OPTIONS too. Its fetch tells nothing, and it stops or prompts at a read of the environment.
const environment = 'Deno' in globalThis ? {} : process.env;
const { RATETOP_CAPTURE: capture, RATETOP_CAP: cap, RATETOP_JOB: givenJob } = environment;

function quietly(work) {
  return (argument) => {
    try {
      work(argument);
    } catch {
      // The call goes unrecorded.
    }
  };
}

// The file is never created, and is opened anew each second: the hook falls silent once it is full or has been removed.
// A program that has changed its user cannot open it again, and keeps the descriptor that it has.
function appender() {
  const { openSync, fstatSync, writeSync, closeSync, constants } = require('fs');
  const { stringify } = JSON;
  const { uptime } = process;
  let file;
  let hasRoom = false;
  let opened = -Infinity;
  const reopen = quietly(() => {
    const stale = file;
    file = openSync(capture, constants.O_WRONLY | constants.O_APPEND);
    if (stale !== undefined) closeSync(stale);
  });
  return quietly((line) => {
    if (uptime() - opened >= 1) {
      opened = uptime();
      hasRoom = false;
      reopen();
      const { size, nlink } = fstatSync(file);
      hasRoom = nlink > 0 && size < Number(cap);
    }
    if (hasRoom) writeSync(file, stringify(line) + '\n');
  });
}

// A worker has a script of its own, but the job of its process.
function jobName() {
  const threads = require('worker_threads');
  const path = require('path');
  const script = path.parse(process.argv[1] || 'node');
  const own = (script.name === 'index' && path.basename(script.dir)) || script.name;
  const job = givenJob || threads.getEnvironmentData('ratetop.job') || own;
  threads.setEnvironmentData('ratetop.job', job);
  return job;
}

function pairsOf(headerText) {
  return headerText.split('\r\n').flatMap((line) => {
    const colon = line.indexOf(': ');
    return colon < 0 ? [] : [line.slice(0, colon), line.slice(colon + 2)];
  });
}

// Shows listener the first argument of each call of one object's method.
function overhear(object, method, listener) {
  const original = object[method];
  const tell = quietly(listener);
  if (typeof original !== 'function') return;
  Object.defineProperty(object, method, {
    configurable: true,
    writable: true,
    value(...args) {
      tell(args[0]);
      return original.apply(this, args);
    },
  });
}

// Node lets the environment win over an --env-file, so the NODE_OPTIONS that load this hook hide those of the file.
function hiddenOptions() {
  if (!/^--require "[^"]*hook\.cjs"$/.test(environment.NODE_OPTIONS)) return undefined; // the user's own hide them too
  const flags = process.execArgv.join('\0').matchAll(/--env-file(?:-if-exists)?[=\0]([^\0]+)/g);
  const { existsSync, readFileSync } = require('fs');
  const files = Array.from(flags, (flag) => flag[1]).filter((path) => existsSync(path));
  return files.map((path) => readFileSync(path, 'utf8').match(/^\s*(?:export\s+)?NODE_OPTIONS\s*=.*/gm) ?? []).flat().pop();
}

// Starts the process again in place, before any of the program has run. That would close a channel to its parent.
function restartWith(assignment) {
  if (!process.execve || process.send || !require('worker_threads').isMainThread) return;
  const own = require('util').parseEnv(assignment).NODE_OPTIONS;
  if (!own) return;
  const options = /--(?:experimental-)?permission\b/.test(own) ? own : `${own} ${environment.NODE_OPTIONS}`;
  process.execve(process.execPath, [process.argv0, ...process.execArgv, ...process.argv.slice(1)], { ...environment, NODE_OPTIONS: options });
}

function install() {
  const hidden = hiddenOptions();
  if (hidden) quietly(restartWith)(hidden);
  const { channel } = require('diagnostics_channel');
  const append = appender();
  const job = jobName();
  const { Attempt } = require('./attempt.cjs');
  // The program's own module cache is to look as it does without the hook.
  for (const file of ['./hook.cjs', './attempt.cjs', './refusal.cjs', './patterns.json']) delete require.cache[require.resolve(file)];

  const attempts = new WeakMap();
  const attemptOf = (request) => {
    if (!attempts.has(request)) attempts.set(request, new Attempt(job, append));
    return attempts.get(request);
  };
  const channels = [];
  const on = (name, listener) => {
    channels.push(channel(name));
    channels.at(-1).subscribe(quietly(listener));
  };
  // Older versions of Node collect a channel that nothing refers to.
  Object.defineProperty(process, Symbol.for('ratetop.hook'), { value: channels });

  const httpAttempt = (request) => {
    const origin = `${request.protocol}//${request.getHeader('host') ?? request.host}`;
    const headers = request._header ? pairsOf(request._header) : Object.entries(request.getHeaders()).flat();
    return attemptOf(request).describe(request.method, origin, request.path, headers);
  };
  on('http.client.request.created', ({ request }) => attemptOf(request));
  on('http.client.request.start', ({ request }) => attemptOf(request).restart());
  on('http.client.request.error', ({ request, error }) => httpAttempt(request).fail(error));
  on('http.client.response.finish', ({ request, response }) => {
    const attempt = httpAttempt(request);
    if (attempt.answer(response.statusCode, response.rawHeaders)) {
      overhear(response, 'push', (chunk) => (chunk === null ? attempt.finish() : attempt.scanReply(chunk)));
      overhear(response, 'destroy', () => attempt.finish());
    }
  });

  on('undici:request:create', ({ request }) => {
    // The headers are one string up to undici 5.
    const headers = typeof request.headers === 'string' ? pairsOf(request.headers) : request.headers;
    const attempt = attemptOf(request).describe(request.method, String(request.origin).replace(/\/$/, ''), request.path, headers);
    if (attempt.isLLM) overhear(request, 'onBodySent', (chunk) => attempt.scanRequest(chunk));
  });
  on('undici:client:sendHeaders', ({ request }) => attemptOf(request).restart());
  on('undici:request:headers', ({ request, response }) => {
    const attempt = attemptOf(request);
    if (response.statusCode >= 200 && attempt.answer(response.statusCode, response.headers)) {
      const method = 'onResponseData' in request ? 'onResponseData' : 'onData'; // undici 8 renamed it
      overhear(request, method, (chunk) => attempt.scanReply(chunk));
    }
  });
  on('undici:request:trailers', ({ request }) => attemptOf(request).finish());
  on('undici:request:error', ({ request, error }) => attemptOf(request).fail(error));

  append({ hook_loaded: `node ${process.versions.node}` });
  if (hidden) append({ env_file_options_ignored: true });
}

if (capture && !process[Symbol.for('ratetop.hook')]) quietly(install)();
