// One HTTP attempt, and the line that tells of it. ratetop_hook/attempt.py and secret.py take the same steps.
'use strict';

const shared = require('./patterns.json');
const { MAX_TEXT, decoded, refusalsIn } = require('./refusal.cjs');
const patterns = Object.fromEntries(Object.entries(shared.patterns).map(([name, text]) => [name, new RegExp(text)]));
const everyUsage = new RegExp(patterns.usage, 'g');
const salt = process.env.RATETOP_SALT;
// Fake timers replace these.
const Clock = Date;
const { hrtime } = process;

const MAX_VALUE = 512;
const MAX_URL = 2048;
const MAX_DIGESTS = 256;
const MAX_AWAITED = 1000;
const OVERLAP = 128; // of the chunks of a body, so that a name and its value are seen together

const digests = new Map();
function sha256(text) {
  if (!digests.has(text)) {
    if (digests.size >= MAX_DIGESTS) digests.clear();
    digests.set(text, require('crypto').createHash('sha256').update(text).digest('hex'));
  }
  return digests.get(text);
}

// Equal values stay equal within a run, so retries can be told. The salt is never written.
const disguise = (text) => sha256(salt + text).slice(0, 16);

// The steps of secret.Token in ratetop.
function tokenOf(credential) {
  let token = credential.trim();
  if (patterns.mask_word.test(token.toLowerCase())) return '';
  if (token.includes(' ')) {
    token = token.slice(token.indexOf(' ')).trim();
    if (token.includes(',')) token = patterns.signed_key.exec(token)?.[1] ?? token;
  }
  const word = token.toLowerCase();
  return patterns.masked.test(token) || patterns.mask_word.test(word) || patterns.scheme.test(word) ? '' : token;
}

// The steps of secret.InParameter and secret.InPath.
function tokenInURL(path, parameters) {
  for (const [name, value = ''] of parameters) {
    if (value.length < 6 || !tokenOf(value)) continue;
    const likely = patterns.doubtful_parameter.test(name.toLowerCase()) && (patterns.prefixed.test(value) || patterns.long_mixed.test(value));
    if (likely || patterns.credential_parameter.test(name.toLowerCase())) return tokenOf(value);
  }
  return patterns.path_token.exec(path)?.slice(1).join('') ?? path.split('/').find((segment) => patterns.prefixed.test(segment)) ?? '';
}

const fingerprint = (token) => (patterns.fingerprint.test(token) ? token : 'tok-' + sha256(token).slice(0, 8));

// Only a known scheme is kept, as another first word may be part of the secret.
function schemeOf(authorization = '') {
  const [word] = cut(authorization.trim(), ' ');
  return patterns.scheme.test(word.toLowerCase()) && tokenOf(authorization) ? word + ' ' : '';
}

function cleanPath(path) {
  const token = patterns.path_token.exec(path)?.slice(1).join('');
  const segments = (token ? path.replace(token, disguise) : path).split('/');
  const isSecret = (segment, i) =>
    patterns.prefixed.test(segment) || (patterns.opaque_segment.test(segment) && !patterns.model_folder.test(segments[i - 1]));
  return segments.map((segment, i) => (isSecret(segment, i) ? disguise(segment) : segment)).join('/');
}

// The stars tell ratetop that a value is masked, and so no credential.
function cleanParameter([name, value]) {
  if (value === undefined) return patterns.plain_value.test(name) ? name : '**' + disguise(name);
  const plain = patterns.plain_value.test(value) && !patterns.secret_parameter.test(name.toLowerCase());
  return `${patterns.plain_name.test(name) ? name : disguise(name)}=${plain ? value : '**' + disguise(value)}`;
}

function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

// Takes names and values in turn, as strings or buffers, or the object that undici gives for HTTP/2.
function headerMap(given) {
  const list = Array.isArray(given) ? given : Object.entries(given).flat();
  const headers = new Map();
  for (let i = 0; i + 1 < list.length; i += 2) {
    const name = list[i].toString().toLowerCase();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${list[i + 1]}` : String(list[i + 1]));
  }
  return headers;
}

// The attempts whose lines wait for a body: for its token counts, or for the refusal that it may name.
const awaited = new Set();
let finishesAtExit = false;

class Attempt {
  constructor(job, append) {
    this.append = append;
    this.started = hrtime();
    this.line = { time: '', job };
    this.tokens = [];
    this.overlap = '';
    this.errorHeaders = '';
    this.kept = []; // the first chunks of a body that may name a refusal, or of the error that ends a stream
    this.room = 0; // how many more bytes are kept
  }

  // The request has its connection, so the wait for one is no part of the call.
  restart() {
    if (this.line.status === undefined) this.started = hrtime();
  }

  describe(method, origin, target, headerList) {
    if (this.line.url) return this;
    const sent = headerMap(headerList);
    const [address, query] = cut(cut(target.startsWith('/') ? origin + target : target, '#')[0], '?');
    const [, scheme = '', host, path] = /^(\w+:\/\/)?(?:[^/]*@)?([^/]*)(.*)$/s.exec(address);
    const parameters = query ? query.split('&').map((pair) => cut(pair, '=')) : [];
    const inHeaders = shared.credential_headers.filter((name) => sent.has(name)).map((name) => tokenOf(sent.get(name)));
    this.tokens = [...inHeaders, tokenInURL(path, parameters)].filter(Boolean);
    this.isLLM = method === 'POST' && patterns.llm_path.test(path);
    this.isGraphQL = patterns.graphql_path.test(path);

    const { line } = this;
    line.method = method;
    line.url = scheme + host + this.withoutTokens(cleanPath(path) + (query ? '?' + parameters.map(cleanParameter).join('&') : ''));
    if (line.url.length > MAX_URL) line.url = line.url.slice(0, MAX_URL) + disguise(line.url);
    if (this.tokens.length > 0) line.credential = schemeOf(sent.get('authorization')) + fingerprint(this.tokens[0]);
    const idempotency = sent.get('idempotency-key') ?? sent.get('x-idempotency-key');
    if (idempotency) line.idempotency_key = disguise(idempotency);
    const number = Number(sent.get('x-stainless-retry-count')) + 1 || Number(patterns.aws_attempt.exec(sent.get('amz-sdk-request'))?.[1]);
    if (number) line.attempt = number;
    return this;
  }

  // A token of under six characters would match ordinary text.
  withoutTokens(text) {
    return this.tokens.reduce((rest, token) => (token.length < 6 ? rest : rest.replaceAll(token, '***')), text);
  }

  // Returns whether the line waits for the body: then scanReply takes its chunks, and finish its end.
  answer(status, headerList) {
    const received = headerMap(headerList);
    this.line.status = status;
    this.line.headers = {};
    for (const [name, value] of received) {
      // One that echoes the credential may hold its signature too.
      if (patterns.kept_header.test(name) && this.withoutTokens(value) === value) this.line.headers[name] = value.slice(0, MAX_VALUE);
      if (status >= 400 && patterns.error_header.test(name)) this.errorHeaders += value.slice(0, MAX_VALUE) + '\n';
    }
    this.encoding = received.get('content-encoding')?.toLowerCase();
    this.countsTokens = this.isLLM && status === 200 && !this.encoding;
    if (status >= 400 || (status === 200 && this.isGraphQL)) this.room = MAX_TEXT;
    if ((!this.countsTokens && this.room === 0) || awaited.size >= MAX_AWAITED) {
      this.finish();
      return false;
    }
    if (!finishesAtExit) process.once('exit', () => awaited.forEach((attempt) => attempt.finish()));
    finishesAtExit = true;
    this.overlap = '';
    this.stamp();
    awaited.add(this);
    return true;
  }

  // An error after the headers is no second call. Only the error's code is kept, as its message may quote the URL.
  fail(error) {
    if (this.line.status === undefined) {
      this.line.status = 0;
      this.line.error = typeof error?.code === 'string' ? error.code : error?.name;
    }
    this.finish();
  }

  scanRequest(chunk) {
    if (!this.line.model) this.findModel(this.textOf(chunk));
  }

  scanReply(chunk) {
    if (this.finished) return;
    if (this.room > 0) this.keep(chunk);
    if (this.countsTokens) this.scanCompletion(this.textOf(chunk));
    else if (this.room === 0) this.finish();
  }

  keep(chunk) {
    const copy = Buffer.from(chunk.subarray(0, this.room)); // the program may reuse or transfer its own
    this.kept.push(copy);
    this.room -= copy.length;
  }

  scanCompletion(text) {
    const errorAt = this.kept.length > 0 ? -1 : ('\n' + text).search(patterns.stream_error);
    if (errorAt >= 0) {
      this.room = MAX_TEXT;
      this.keep(Buffer.from(text.slice(errorAt), 'latin1'));
    }
    if (!this.line.model) this.findModel(text);
    for (const [, name, count] of text.matchAll(everyUsage)) (this.line.usage ??= {})[name] = Number(count);
    this.stamp();
  }

  findModel(text) {
    const name = patterns.model.exec(text)?.[1];
    if (name) this.line.model = this.withoutTokens(name);
  }

  textOf(chunk) {
    const text = this.overlap + (typeof chunk === 'string' ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength).toString('latin1'));
    this.overlap = text.slice(-OVERLAP);
    return text;
  }

  // The same words in the data of a GraphQL reply are no refusal.
  nameRefusals() {
    let body = decoded(Buffer.concat(this.kept), this.encoding);
    this.kept = [];
    if (this.line.status === 200 && this.isGraphQL) body = patterns.graphql_errors.exec(body)?.[1] ?? '';
    const text = this.errorHeaders + body;
    const names = text ? refusalsIn(text) : [];
    if (names.length > 0) this.line.matched_refusals = [...new Set(names)].join('; ');
  }

  stamp() {
    const [seconds, nanoseconds] = hrtime(this.started);
    this.line.time = new Clock().toISOString();
    this.line.duration_ms = Math.round(seconds * 1e4 + nanoseconds / 1e5) / 10;
  }

  finish() {
    if (this.finished) return;
    this.finished = true;
    if (!awaited.delete(this)) this.stamp();
    if (this.errorHeaders || this.kept.length > 0) this.nameRefusals();
    this.append(this.line);
  }
}

module.exports = { Attempt };
