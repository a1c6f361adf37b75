"""The results that the PTX ISA defines, in unbounded integers and exact fractions, for measure-results.

It shares no code with src/values, and uses none of the processor's rounding. None means that the ISA promises
no result.
"""

import math
import operator
import re
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce

Results = list[int | None]
Exact = Fraction | float  # a float is a zero, an infinity or a NaN
FORMATS = {"f32": ("<f", 24, -126, 127), "f64": ("<d", 53, -1022, 1023)}
ORDERS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
BYTES_BY_MODE = {
    "f4e": "3210 4321 5432 6543",
    "b4e": "5670 6701 7012 0123",
    "rc8": "0000 1111 2222 3333",
    "ecl": "3210 3211 3222 3333",
    "ecr": "0000 1110 2210 3210",
    "rc16": "1010 3232 1010 3232",
}


@cache
def width(name: str) -> int:
    return 1 if name == "pred" else int(name.lstrip("bsuf"))


def integer(number: int, name: str) -> int:
    number %= 1 << width(name)
    return number - (1 << width(name)) if name[0] == "s" and number >> width(name) - 1 else number


def clamp(number: int, name: str) -> int:
    least = -(1 << width(name) - 1) if name[0] == "s" else 0
    return max(least, min(number, least + (1 << width(name)) - 1))


def bit(number: int, at: int) -> int:
    return number >> at & 1


def join(parts: list[int], bits: int) -> int:
    return sum(part % (1 << bits) << at * bits for at, part in enumerate(parts))


def root(square: Fraction) -> Fraction:
    """The root, or a number so near it that it rounds alike."""
    scaled = int(square * 4**700)
    below = math.isqrt(scaled)
    return Fraction(2 * below + (below * below != scaled), 2**701)


class Instruction:
    """Called with its sources, it gives its results. A carry is the last of either."""

    def __init__(self, mnemonic: str) -> None:
        self.opcode, *self.words = mnemonic.split(".")
        self.types = [word for word in self.words if re.fullmatch(r"pred|(bf|[bsuf])\d+(x\d)?", word)]
        self.parts = int(self.types[0].partition("x")[2] or 1)
        self.type = self.types[0].partition("x")[0]
        self.last_type = self.types[-1].partition("x")[0]
        self.bits = width(self.type)
        self.rounding = next((word[:2] for word in self.words if re.fullmatch("r[nzmp]i?", word)), "rn")

    def __call__(self, *sources: int) -> Results:
        if self.parts == 1:
            return self.scalar(*sources)
        shifts = range(0, self.parts * self.bits, self.bits)
        parts = [self.scalar(*(source >> shift for source in sources))[0] for shift in shifts]
        return [None if None in parts else join([part or 0 for part in parts], self.bits)]

    def scalar(self, *sources: int) -> Results:
        if special := getattr(self, "run_" + self.opcode, None):
            results: Results = special(*sources)
            return results
        if self.type in FORMATS:
            return [self.arithmetic(*(self.real(source, self.type) for source in sources))]
        if "cc" in self.words or self.opcode in ("addc", "subc", "madc"):
            return self.with_carry(*sources)
        result = self.whole(*sources)
        result = clamp(result, self.type) if result and "sat" in self.words else result
        return [max(result, 0) if result and "relu" in self.words else result]

    # Integers

    def product(self, a: int, b: int) -> int:
        if self.opcode.endswith("24"):
            narrow = self.type[0] + "24"
            return integer(integer(a, narrow) * integer(b, narrow) >> 16 * ("hi" in self.words), self.type)
        return integer(a, self.type) * integer(b, self.type) >> self.bits * ("hi" in self.words)

    def with_carry(self, a: int, b: int, *rest: int) -> Results:
        """The ISA calls a subtraction's flag the borrow, but ptxas passes its opposite to an addc."""
        whole, flag = 1 << self.bits, rest[-1] if self.opcode[-1] == "c" else None
        if self.opcode.startswith("sub"):
            difference = a - b - (flag == 0)
            return [difference, int(difference >= 0)]
        total = (a + b if self.opcode.startswith("add") else self.product(a, b) % whole + rest[0]) + (
            flag or 0
        )
        return [total, int(total >= whole)]

    def whole(self, *sources: int) -> int | None:
        a, b, c = (integer(source, self.type) for source in (*sources, 0, 0)[:3])
        match self.opcode:
            case "add" | "sub" | "and" | "or" | "xor":
                return int(getattr(operator, f"__{self.opcode}__")(a, b))
            case "mul" | "mad" | "mul24" | "mad24":
                return self.product(a, b) + (sources[-1] if "wide" in self.words and len(sources) > 2 else c)
            case "div" | "rem":
                return (
                    None
                    if not b
                    else int(Fraction(a, b))
                    if self.opcode == "div"
                    else a - b * int(Fraction(a, b))
                )
            case "min" | "max":
                return min(a, b) if self.opcode == "min" else max(a, b)
            case "abs" | "neg" | "not" | "cnot":
                return {"abs": abs(a), "neg": -a, "not": ~a, "cnot": int(a == 0)}[self.opcode]
            case "sad":
                return c + abs(a - b)
            case "clmad":
                terms = (a << at for at in range(64) if bit(b, at))
                return reduce(operator.xor, terms, 0) >> 64 * ("hi" in self.words) ^ c
            case "dp4a" | "dp2a":
                size, first = (8 if self.opcode == "dp4a" else 16), 2 * ("hi" in self.words)
                left = [integer(a >> at, f"{self.type[0]}{size}") for at in range(0, 32, size)]
                right = [integer(b >> 8 * at, self.last_type[0] + "8") for at in range(first, 4)]
                return c + sum(x * y for x, y in zip(left, right, strict=False))
        return self.bitwise(a, *sources[1:])

    def bitwise(self, a: int, b: int = 0, c: int = 0, d: int = 0) -> int | None:
        places, top = range(self.bits), self.bits - 1
        match self.opcode:
            case "bfe" | "bfi" if self.bits == 64 and max((b, c) if self.opcode == "bfe" else (c, d)) > 255:
                return None
            case "shl":
                return a << min(b, self.bits)
            case "shr":
                return a >> min(b, self.bits)
            case "shf":
                count = min(c, 32) if "clamp" in self.words else c & 31
                return b << count | a >> 32 - count if "l" in self.words else b << 32 - count | a >> count
            case "popc":
                return sum(bit(a, at) for at in places)
            case "clz":
                return self.bits - a.bit_length()
            case "brev":
                return join([bit(a, top - at) for at in places], 1)
            case "bfind":
                found = (~a if a < 0 else a).bit_length() - 1
                return top - found if "shiftamt" in self.words and found >= 0 else found
            case "bfe":
                start, length = b & 255, c & 255
                sign = bit(a, min(start + length - 1, top)) if self.type[0] == "s" and length else 0
                return join(
                    [bit(a, start + at) if at < length and start + at <= top else sign for at in places], 1
                )
            case "bfi":
                start, length = c & 255, d & 255
                return join(
                    [bit(a, at - start) if 0 <= at - start < length else bit(b, at) for at in places], 1
                )
            case "szext":
                return (
                    a
                    if b >= 32 and "clamp" in self.words
                    else b & 31 and integer(a, f"{self.type[0]}{b & 31}")
                )
            case "bmsk":
                start, length = (a, b) if "clamp" in self.words else (a & 31, b & 31)
                return join([start <= at < start + length for at in places], 1)
            case "fns":
                offset = integer(c, "s32")
                walk = range(b, 32) if offset > 0 else range(b, -1, -1) if offset else [b]
                return (
                    None
                    if b > 31
                    else next(iter([at for at in walk if bit(a, at)][max(abs(offset) - 1, 0) :]), -1)
                )
        raise NotImplementedError(self.opcode)

    def run_prmt(self, a: int, b: int, c: int) -> Results:
        mode = BYTES_BY_MODE.get(self.words[-1])
        digits = [int(digit, 16) for digit in reversed(mode.split()[c & 3] if mode else f"{c & 0xFFFF:04x}")]
        given = join([a, b], 32).to_bytes(8, "little")
        return [join([given[digit] if digit < 8 else -(given[digit - 8] > 127) for digit in digits], 8)]

    def run_lop3(self, a: int, b: int, c: int, table: int, other: int = 0) -> Results:
        result = join([bit(table, 4 * bit(a, at) + 2 * bit(b, at) + bit(c, at)) for at in range(32)], 1)
        return [result, self.combine(result != 0, other)]

    def run_shfl(self, lane: int, b: int, c: int, _members: int) -> Results:
        segment, b = c >> 8 & 31, b & 31
        last = lane & segment | c & 31 & ~segment
        mode = self.words[1]
        source = {"up": lane - b, "down": lane + b, "bfly": lane ^ b, "idx": lane & segment | b & ~segment}[
            mode
        ]
        in_range = source >= last if mode == "up" else source <= last
        return [source if in_range else lane, int(in_range)]

    # Comparison and selection

    def value(self, number: int, name: str) -> int | float:
        return self.real(number, name) if name in FORMATS else integer(number, name)

    def combine(self, holds: bool, other: int) -> int:
        return int(
            holds and other
            if "and" in self.words
            else holds or other
            if "or" in self.words
            else holds != other
        )

    def run_setp(self, a: int, b: int, other: int = 0) -> Results:
        left, right = self.value(a, self.last_type), self.value(b, self.last_type)
        test = ORDERS.get(self.words[0], self.words[0])
        if math.isnan(left) or math.isnan(right):
            holds = test[-1] == "u" or test == "nan"
        else:
            holds = test == "num" or (test != "nan" and getattr(operator, test[:2])(left, right))
        return [self.combine(holds, other), self.combine(not holds, other)]

    def run_set(self, *sources: int) -> Results:
        truth = {"f32": 127 << 23, "f16": 15 << 10, "bf16": 127 << 7}.get(self.type, -1)
        return [truth if self.run_setp(*sources)[0] else 0]

    def run_selp(self, a: int, b: int, c: int) -> Results:
        return [a if c else b]

    def run_slct(self, a: int, b: int, c: int) -> Results:
        return [a if self.value(c, self.last_type) >= 0 else b]

    def run_testp(self, a: int) -> Results:
        size = abs(self.real(a, self.type))
        tiny = 0 < size < 2.0 ** FORMATS[self.type][2]
        tests = {"finite": size < math.inf, "infinite": size == math.inf, "number": size <= math.inf}
        tests |= {"notanumber": math.isnan(size), "subnormal": tiny, "normal": size < math.inf and not tiny}
        return [int(tests[self.words[0]])]

    # Reals

    def real(self, number: int, name: str) -> float:
        real: float = struct.unpack(FORMATS[name][0], number.to_bytes(8, "little")[: width(name) // 8])[0]
        flushes = name == "f32" and "ftz" in self.words and abs(real) < 2.0**-126
        return math.copysign(0, real) if flushes else real

    def to_whole(self, exact: Fraction) -> int:
        ways: dict[str, Callable[[Fraction], int]]
        ways = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}
        return ways[self.rounding](exact)

    def nearest(self, exact: Fraction) -> float:
        _, digits, least, most = FORMATS[self.type]
        sign = -1 if exact < 0 else 1
        power = exact.numerator.bit_length() - exact.denominator.bit_length()
        power -= abs(exact) < Fraction(2) ** power
        step = Fraction(2) ** (max(power, least) - digits + 1)
        size = abs(self.to_whole(exact / step)) * step
        if size < 2 ** (most + 1):
            return math.copysign(size, sign)
        overflows = self.rounding in ("rn", "rp" if sign > 0 else "rm")
        return sign * (math.inf if overflows else float(2 ** (most + 1) - 2 ** (most + 1 - digits)))

    def encode(self, exact: Exact) -> int | None:
        real = self.nearest(exact) if isinstance(exact, Fraction) else exact
        if self.type == "f32" and "ftz" in self.words and -(2.0**-126) < exact < 2.0**-126:
            if abs(real) == 2.0**-126:
                return None  # the ISA does not say whether rounding comes before flushing
            real = math.copysign(0, real)
        if "sat" in self.words:
            real = min(real, 1) if real > 0 else 0
        return (
            None if math.isnan(real) else int.from_bytes(struct.pack(FORMATS[self.type][0], real), "little")
        )

    def fused(self, a: float, b: float, c: float | None) -> Exact:
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b if c is None else a * b + c
        sign = math.copysign(1, a) * math.copysign(1, b)
        if c is None:
            return Fraction(a) * Fraction(b) or 0 * sign
        if not math.isfinite(c):
            return c
        zero = 0 * sign if sign == math.copysign(1, c) else -0.0 if self.rounding == "rm" else 0.0
        return Fraction(a) * Fraction(b) + Fraction(c) or zero

    def extreme(self, *reals: float) -> float:
        sizes = [abs(real) if "abs" in self.words else real for real in reals]
        numbers = sorted((size, math.copysign(1, size)) for size in sizes if not math.isnan(size))
        if not numbers or ("NaN" in self.words and len(numbers) < len(reals)):
            return math.nan
        chosen = numbers[0 if self.opcode == "min" else -1][0]
        return chosen * math.prod(math.copysign(1, real) for real in reals if "xorsign" in self.words)

    def arithmetic(self, *reals: float) -> int | None:
        a, b, c = (*reals, 0, 0)[:3]
        match self.opcode:
            case "add" | "sub":
                return self.encode(self.fused(a, 1, b if self.opcode == "add" else -b))
            case "mul" | "fma" | "mad":
                return self.encode(self.fused(a, b, None if self.opcode == "mul" else c))
            case "div" | "rcp":
                a, b = (a, b) if self.opcode == "div" else (1.0, a)
                is_ordinary = a and b and math.isfinite(a) and math.isfinite(b)
                return self.encode(
                    Fraction(a) / Fraction(b)
                    if is_ordinary
                    else a / b
                    if b
                    else a * math.copysign(math.inf, b)
                )
            case "sqrt":
                return self.encode(math.nan if a < 0 else root(Fraction(a)) if 0 < a < math.inf else a)
            case "min" | "max":
                return self.encode(self.extreme(*reals))
        return self.encode({"abs": abs(a), "neg": -a, "copysign": math.copysign(b, a)}[self.opcode])

    # Moves and conversions

    def run_mov(self, *parts: int) -> Results:
        return list(parts) if "v2" in self.words else [join(list(parts), self.bits // len(parts))]

    def run_cvt(self, a: int, b: int = 0, c: int = 0) -> Results:
        if "pack" in self.words:
            high, low = (clamp(integer(number, "s32"), self.type) for number in (a, b))
            return [join([low, high], self.bits) | c << 2 * self.bits]
        given = self.value(a, self.last_type)
        if self.type in FORMATS:
            if given and math.isfinite(given) and self.rounding + "i" in self.words:
                given = math.copysign(self.to_whole(Fraction(given)), given)
            return [self.encode(Fraction(given) if given and math.isfinite(given) else float(given))]
        if isinstance(given, int):
            return [clamp(given, self.type) if "sat" in self.words else integer(given, self.type)]
        if math.isnan(given):
            return [integer(1 << self.bits - 1, self.type) if 64 in (self.bits, width(self.last_type)) else 0]
        return [clamp(self.to_whole(Fraction(max(-1e30, min(given, 1e30)))), self.type)]
