"""Parse genotypes from text. The text is UTF-8 bytes and ends with a newline."""

import numpy as np

from daskbio.core.compiler import kernel

SLOTS = 2**17
MOST_WORDS = 2**16 - 1
"""Different cells that a vocabulary holds. Code 0 marks an empty slot."""

WELL_FORMED, WRONG_WIDTH, NOT_A_CALL, POLYPLOID = range(4)
MOST_ALLELES = 127

_TAB, _NEWLINE, _SPACE, _QUOTE = b'\t\n "'
_DOT, _SLASH, _ZERO, _COLON, _BAR = b"./0:|"


@kernel
def split_cells(
    text: np.ndarray,
    is_end: np.ndarray,
    is_call: np.ndarray,
    vocabulary: tuple[np.ndarray, np.ndarray, np.ndarray],
    words: int,
    codes: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Give each genotype cell the code of its word, and each other cell its span.

    `is_end` marks the bytes that end a cell. `vocabulary` is a hash table (keys and codes) with
    the span at which each code was first seen. Returns its new size, or -1 if it is full.
    """
    keys, slot_codes, first_spans = vocabulary
    code_of_byte = np.zeros(256, np.uint16)
    skips_tabs = is_end[_SPACE] or not is_end[_TAB]
    at = np.uintp(0)
    one = np.uintp(1)
    for row in range(len(codes)):
        row_codes = codes[row]
        calls, others = np.uintp(0), 0
        for column in range(len(is_call)):
            code = code_of_byte[text[at]]
            if code and is_call[column] and is_end[text[at + one]]:
                row_codes[calls] = code
                calls += one
                at += one if text[at + one] == _NEWLINE else one + one
                continue
            while text[at] == _SPACE or (skips_tabs and text[at] == _TAB):
                at += one
            is_quoted = text[at] == _QUOTE
            start = at = at + np.uintp(is_quoted)
            while is_quoted and text[at] != _NEWLINE:
                if text[at] == _QUOTE and text[at + one] != _QUOTE:
                    break
                at += one + np.uintp(text[at] == _QUOTE)
            stop = at
            while not is_end[text[at]]:
                at += one
            stop = stop if is_quoted else at
            at += np.uintp(text[at] != _NEWLINE)
            if not is_call[column]:
                spans[row, others, 0], spans[row, others, 1] = start, stop
                others += 1
                continue
            key = _hash(text, start, stop)
            slot = (key >> np.uint64(40)) % np.uint64(SLOTS)
            while slot_codes[slot] and keys[slot] != key:
                slot = (slot + one) % np.uint64(SLOTS)
            if not slot_codes[slot]:
                if words == MOST_WORDS:
                    return -1
                words += 1
                keys[slot], slot_codes[slot] = key, words
                first_spans[words, 0], first_spans[words, 1] = start, stop
            if stop == start + one and not is_quoted:
                code_of_byte[text[start]] = slot_codes[slot]
            row_codes[calls] = slot_codes[slot]
            calls += one
        while text[at] != _NEWLINE:
            at += one
        at += one
    return words


@kernel(inline=True)
def _hash(text: np.ndarray, start: np.uintp, stop: np.uintp) -> np.uint64:
    key = np.uint64(1)
    for at in range(start, stop):
        key = (key ^ (key >> np.uint64(29))) + np.uint64(text[at])
        key *= np.uint64(0x9E3779B97F4A7C15)
    return key


@kernel
def count_rarer_allele(alleles: np.ndarray, calls: np.ndarray, found: np.ndarray) -> int:
    """Count each SNP's rarer allele, given two codes per sample, of which 0 is missing.

    A tie goes to the higher code. A row of `found` gets the counted allele, the other one, and
    how many alleles are neither. Returns how many calls lack just one of their alleles.
    """
    partial = 0
    for snp in range(len(alleles)):
        row, copies = alleles[snp], calls[snp]
        low, high = np.uint16(MOST_WORDS), np.uint16(0)
        for at in range(len(row)):
            # Less one, so that 0 wraps round and is never the lowest.
            low, high = min(low, np.uint16(row[at] - 1)), max(high, row[at])
        low = np.uint16(low + 1)
        called = lows = highs = 0
        for at in range(len(row)):
            called += row[at] != 0
            lows += row[at] == low
            highs += row[at] == high
        rarer = np.uint16(0) if low == high else low if lows < highs else high
        found[snp, 0], found[snp, 1] = rarer, high if rarer == low else low
        found[snp, 2] = 0 if low == high else called - lows - highs
        for sample in range(len(copies)):
            first, second = row[2 * sample], row[2 * sample + 1]
            count = np.int8(first == rarer) + np.int8(second == rarer)
            copies[sample] = -1 if (first == 0) | (second == 0) else count
            partial += (first == 0) != (second == 0)
    return partial


@kernel
def parse_vcf_calls(
    text: np.ndarray, starts: np.ndarray, alleles: np.ndarray
) -> tuple[int, int, int]:
    """Read the GT of each sample of the records whose first samples are at `starts`.

    `alleles` gets two entries per sample: -1 for missing, and -2 as the second of a haploid
    call. Returns `WELL_FORMED` or the first fault, with its record and sample.
    """
    samples, one = alleles.shape[1] // 2, np.uintp(1)
    for record in range(len(starts)):
        row, at = alleles[record], np.uintp(starts[record])
        for sample in range(samples):
            if at + np.uintp(4) < len(text):
                first, mark = np.uint8(text[at] - _ZERO), text[at + one]
                second, after = np.uint8(text[at + np.uintp(2)] - _ZERO), text[at + np.uintp(3)]
                is_pair = (first < 10) & (second < 10) & ((mark == _SLASH) | (mark == _BAR))
                if is_pair & (after == _TAB) & (sample < samples - 1):
                    row[2 * sample], row[2 * sample + 1] = first, second
                    at += np.uintp(4)
                    continue
            # Since VCF 4.4, a call may start with the phasing of its first allele.
            at += np.uintp(_is_phase_mark(text[at]))
            row[2 * sample], at = _parse_allele(text, at)
            row[2 * sample + 1] = -2
            if _is_phase_mark(text[at]):
                row[2 * sample + 1], at = _parse_allele(text, at + one)
            if _is_phase_mark(text[at]):
                return POLYPLOID, record, sample
            if text[at] == _COLON:
                while text[at] > _NEWLINE:
                    at += one
            while text[at] == _SPACE:
                at += one
            if min(row[2 * sample], row[2 * sample + 1]) < -2 or text[at] > _NEWLINE:
                return NOT_A_CALL, record, sample
            if sample < samples - 1:
                if text[at] == _NEWLINE:
                    return WRONG_WIDTH, record, sample
                at += one
        while text[at] == _TAB or text[at] == _SPACE:
            at += one
        if text[at] != _NEWLINE:
            return WRONG_WIDTH, record, samples - 1
    return WELL_FORMED, 0, 0


@kernel(inline=True)
def _is_phase_mark(byte: int) -> bool:
    return (byte == _SLASH) | (byte == _BAR)


@kernel(inline=True)
def _parse_allele(text: np.ndarray, at: np.uintp) -> tuple[np.int64, np.uintp]:
    """Return an allele (-1 if missing, -3 if malformed) and the position after it."""
    while text[at] == _SPACE:
        at += np.uintp(1)
    if text[at] == _DOT:
        return np.int64(-1), at + np.uintp(1)
    allele = np.int64(-3)
    while _ZERO <= text[at] < _ZERO + 10:
        allele = max(allele, np.int64(0)) * 10 + (np.int64(text[at]) - _ZERO)
        if allele > MOST_ALLELES:
            return np.int64(-3), at
        at += np.uintp(1)
    return allele, at
