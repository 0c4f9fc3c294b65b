// Names the refusals of ratetop's list that a text holds. ratetop_hook/refusal.py takes the same steps.
'use strict';

const shared = require('./patterns.json');
const everyWord = new RegExp(shared.patterns.word, 'g');
const everyCode = new RegExp(shared.patterns.error_code, 'g');

const MAX_TEXT = 4096; // bytes of an error that are searched: an API names the reason first
const MAX_PROSE = 1024; // characters that are also searched for phrases, which costs more
const MAX_INFLATED = 256 << 10;
const NEARBY = 32; // characters between a limit and the word that says it was exceeded
const DENIED_WITHIN = 16; // characters between a "not" and what it denies

// Words are set between spaces, however they were joined. Korean matches by syllable.
const spaced = (text) => ` ${(text.match(everyWord) ?? []).join(' ').toLowerCase()} `.replace(/ (?=[가-힣])|(?<=[가-힣]) (?=$)/g, '');
const spellingsOf = (phrases) => phrases.flatMap((name) => [...new Set([spaced(name), spaced(name.replaceAll(' ', ''))])].map((text) => ({ name, text })));
let phrases;

function phrasesIn(words) {
  phrases ??= Object.fromEntries(['refusals', 'limits', 'exceeded', 'denials'].map((kind) => [kind, spellingsOf(shared[kind])]));
  const within = (kind, from, to) => {
    const part = words.slice(Math.max(from, 0), to);
    return phrases[kind].filter(({ text }) => part.includes(text));
  };
  const names = [];
  for (const { name, text } of within('refusals', 0)) {
    const at = words.indexOf(text);
    if (within('denials', at - DENIED_WITHIN, at + 1).length === 0) names.push(name);
  }
  for (const { name, text } of within('limits', 0)) {
    const at = words.indexOf(text);
    const around = [at - NEARBY, at + text.length + NEARBY];
    const [verb] = within('exceeded', ...around);
    if (verb && within('denials', ...around).length === 0) names.push(`${name} ${verb.name}`);
  }
  return names;
}

// Every name is the list's own, so no text of the reply is returned.
function refusalsIn(text) {
  const lower = text.toLowerCase();
  const codes = Array.from(text.matchAll(everyCode), (match) => match[1]);
  return [
    ...shared.marker_texts.filter((marker) => lower.includes(marker) || text.includes(marker)),
    ...shared.marker_codes.filter((code) => codes.includes(code)).map((code) => `code ${code}`),
    ...phrasesIn(spaced(text.slice(0, MAX_PROSE))),
  ];
}

// Takes the first bytes of a body, as they were sent.
function decoded(bytes, encoding) {
  let plain = bytes;
  if (encoding && encoding !== 'identity') {
    const zlib = require('zlib');
    const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH } = zlib.constants;
    const [inflate, finishFlush] = { br: [zlib.brotliDecompressSync, BROTLI_OPERATION_FLUSH], zstd: [zlib.zstdDecompressSync] }[encoding] ?? [zlib.unzipSync, Z_SYNC_FLUSH];
    try {
      plain = inflate(bytes, { finishFlush, maxOutputLength: MAX_INFLATED });
    } catch {
      return '';
    }
  }
  return plain.toString('utf8', 0, MAX_TEXT);
}

module.exports = { MAX_TEXT, decoded, refusalsIn };
