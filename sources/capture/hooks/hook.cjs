// The Node hook of `ratetop run`: it appends a line to the capture file for each HTTP call. It listens on diagnostics
// channels and keeps nothing on the event loop. No error in it may reach the program.
// It is a .cjs file, since a .js file under a "type": "module" folder would load as a module.
'use strict';

const { RATETOP_CAPTURE: capture, RATETOP_CAP: cap, RATETOP_JOB: givenJob } = process.env;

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
function appender() {
  const { openSync, fstatSync, writeSync, closeSync, constants } = require('fs');
  const { stringify } = JSON;
  const { uptime } = process;
  let file;
  let hasRoom = false;
  let opened = -Infinity;
  return quietly((line) => {
    if (uptime() - opened >= 1) {
      const stale = file;
      opened = uptime();
      file = undefined;
      hasRoom = false;
      if (stale !== undefined) closeSync(stale);
      file = openSync(capture, constants.O_WRONLY | constants.O_APPEND);
      hasRoom = fstatSync(file).size < Number(cap);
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

function install() {
  const { channel } = require('diagnostics_channel');
  const append = appender();
  const job = jobName();
  const { Attempt } = require('./attempt.cjs');
  // The program's own module cache is to look as it does without the hook.
  for (const file of ['./hook.cjs', './attempt.cjs', './patterns.json']) delete require.cache[require.resolve(file)];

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
  on('http.client.request.start', ({ request }) => attemptOf(request));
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
  on('undici:request:headers', ({ request, response }) => {
    const attempt = attemptOf(request);
    if (response.statusCode >= 200 && attempt.answer(response.statusCode, response.headers)) {
      overhear(request, 'onData', (chunk) => attempt.scanReply(chunk));
    }
  });
  on('undici:request:trailers', ({ request }) => attemptOf(request).finish());
  on('undici:request:error', ({ request, error }) => attemptOf(request).fail(error));

  append({ hook_loaded: `node ${process.versions.node}` });
}

if (capture && !process[Symbol.for('ratetop.hook')]) quietly(install)();
