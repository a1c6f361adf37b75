/* The exact results of integer operations. Private to this folder.

   The common ones avoid branches on their sources, so that a loop over the lanes can be vectorised. Such a
   loop also runs the lanes that nobody asked for, so no number may make one of these trap. */
#pragma once

#include "values/numbers.h"

/* A source, extended to 64 bits. */
static inline uint64_t at_full_width(const Numbers *in, uint64_t source)
{
    return (source ^ in->sign) - in->sign;
}

static inline bool is_less(const Numbers *in, uint64_t a, uint64_t b)
{
    return (a ^ in->sign) < (b ^ in->sign);
}

static inline unsigned significant_bits(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* Moves and conversions */

static inline uint64_t move(const Numbers *in)
{
    unsigned part = in->bits / in->computation->source_count % 64;
    uint64_t whole = in->a | in->b << part | (in->c | in->d << part) << part << part;
    return whole >> in->bits / in->computation->result_count * in->computation->result;
}

static inline uint64_t convert(const Numbers *in)
{
    Type to = in->operation->types[0];
    uint64_t sign = (uint64_t)type_is_signed(to) << (type_bits(to) - 1);
    return ((at_full_width(in, in->a) & low_bits(type_bits(to))) ^ sign) - sign;
}

static inline uint64_t pack_saturated(const Numbers *in)
{
    Type to = in->operation->types[0];
    unsigned bits = MIN(type_bits(to), 16);
    uint64_t high = saturated(to, widened(in, in->a)) & low_bits(bits);
    uint64_t low = saturated(to, widened(in, in->b)) & low_bits(bits);
    return (uint32_t)((in->c << bits | high) << bits | low);
}

/* Arithmetic */

/* The second result is the carry. A subtraction adds the complement, so its carry means "no borrow". */
static inline uint64_t add_with_carry(const Numbers *in, uint64_t a, uint64_t b, uint64_t carry)
{
    unsigned __int128 sum = (unsigned __int128)(a & low_bits(in->bits)) + (b & low_bits(in->bits)) + carry;
    return (uint64_t)(in->computation->result ? sum >> in->bits : sum);
}

static inline uint64_t multiply(const Numbers *in)
{
    uint64_t a = at_full_width(in, in->a);
    uint64_t b = at_full_width(in, in->b);
    bool is_high = has_modifier(in->operation, MOD_HI);
    if (in->bits < 64 || !is_high)
        return a * b >> in->bits * is_high;
    return in->sign ? (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64) : (unsigned __int128)a * b >> 64;
}

static inline uint64_t multiply_24(const Numbers *in)
{
    uint64_t product = extended(in->a, 24, in->sign) * extended(in->b, 24, in->sign);
    return has_modifier(in->operation, MOD_HI) ? product >> 16 : product;
}

static inline uint64_t multiply_without_carries(const Numbers *in)
{
    unsigned __int128 product = 0;
    for (uint64_t rest = in->b; rest; rest &= rest - 1)
        product ^= (unsigned __int128)in->a << __builtin_ctzll(rest);
    return (uint64_t)(has_modifier(in->operation, MOD_HI) ? product >> 64 : product);
}

/* Of the parts of a, which have that width, and as many bytes of b. */
static inline uint64_t dot_product(const Numbers *in, unsigned bits)
{
    uint64_t bytes = has_modifier(in->operation, MOD_HI) ? in->b >> 16 : in->b;
    uint64_t sum = 0;
    for (unsigned at = 0; at < 32; at += bits, bytes >>= 8)
        sum += extended(in->a >> at, bits, in->sign) *
               extended(bytes, 8, type_is_signed(in->operation->types[1]));
    return sum;
}

/* It divides the magnitudes, since the processor traps on the least number divided by -1. */
static inline uint64_t divide(Numbers *in)
{
    uint64_t a_flip = -(uint64_t)is_less(in, in->a, 0);
    uint64_t b_flip = -(uint64_t)is_less(in, in->b, 0);
    uint64_t a = (at_full_width(in, in->a) ^ a_flip) - a_flip;
    uint64_t b = (at_full_width(in, in->b) ^ b_flip) - b_flip;
    if (!b)
        return undefined(in);
    uint64_t quotient = (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
    return (quotient ^ a_flip ^ b_flip) - (a_flip ^ b_flip);
}

static inline uint64_t rectified(const Numbers *in, uint64_t number)
{
    return number & in->sign & -(uint64_t)has_modifier(in->operation, MOD_RELU) ? 0 : number;
}

/* Comparison */

static inline uint64_t compare(const Numbers *in)
{
    uint64_t a = choose_bits(-(uint64_t)in->test.swaps, in->b, in->a);
    uint64_t b = a ^ in->a ^ in->b;
    uint64_t holds = choose_bits(has_either(in->operation, MOD_EQ, MOD_NE), a == b, is_less(in, a, b));
    return combined(in, holds ^ in->test.inverts, in->c);
}

/* What a set gives: 1.0 as a real, and all ones as an integer. */
static inline uint64_t truth_as_number(const Numbers *in, uint64_t holds)
{
    Type type = in->operation->types[0];
    uint64_t truth = type == TYPE_F32    ? 0x3F800000
                     : type == TYPE_F16  ? 0x3C00
                     : type == TYPE_BF16 ? 0x3F80
                                         : UINT64_MAX;
    return holds ? truth : 0;
}

static inline uint64_t test_look_up(const Numbers *in)
{
    bool is_set = look_up_bits(in->computation->table, in->a, in->b, in->c) & low_bits(in->bits);
    return combined(in, is_set, in->d);
}

/* Shifts and fields */

static inline uint64_t shift_left(uint64_t number, uint64_t amount)
{
    return number << amount % 64 & -(uint64_t)(amount < 64);
}

static inline uint64_t shift_right(const Numbers *in, uint64_t amount)
{
    uint64_t flip = -(uint64_t)((in->a & in->sign) != 0);
    return ((at_full_width(in, in->a) ^ flip) >> amount % 64 & -(uint64_t)(amount < 64)) ^ flip;
}

static inline uint64_t clamped_or_wrapped(const Numbers *in, uint64_t amount)
{
    return has_modifier(in->operation, MOD_CLAMP) ? MIN(amount, 32) : amount % 32;
}

static inline uint64_t funnel_shift(const Numbers *in)
{
    uint64_t amount = clamped_or_wrapped(in, in->c);
    return (in->b << 32 | in->a) >> (has_modifier(in->operation, MOD_L) ? 32 - amount : amount);
}

static inline uint64_t extend_low_bits(const Numbers *in, uint64_t number, uint64_t count)
{
    uint64_t above = shift_left(low_bits(in->bits), count);
    uint64_t sign = (above >> 1 & ~above) & -(uint64_t)(in->sign != 0);
    return choose_bits(above, -(uint64_t)((number & sign) != 0), number);
}

/* The ISA allows positions and lengths up to 255. Of larger ones, only the 32-bit forms take the low byte. */
static inline void check_field(Numbers *in, uint64_t position, uint64_t length)
{
    in->is_undefined = (position | length) > (in->bits == 64 ? 0xFF : UINT32_MAX);
}

static inline uint64_t extract_field(Numbers *in)
{
    check_field(in, in->b, in->c);
    return extend_low_bits(in, shift_right(in, in->b & 0xFF), in->c & 0xFF);
}

static inline uint64_t insert_field(Numbers *in)
{
    check_field(in, in->c, in->d);
    uint64_t field = shift_left(~shift_left(low_bits(in->bits), in->d & 0xFF), in->c & 0xFF);
    return choose_bits(field, shift_left(in->a, in->c & 0xFF), in->b);
}

static inline uint64_t selected_byte(const Numbers *in, uint64_t selector)
{
    uint64_t byte = (in->b << 32 | in->a) >> 8 * (selector & 7);
    return choose_bits(spread_bit(selector, 3), spread_bit(byte, 7), byte) & 0xFF;
}

static inline uint64_t permute(const Numbers *in, uint64_t selectors)
{
    return selected_byte(in, selectors) | selected_byte(in, selectors >> 4) << 8 |
           selected_byte(in, selectors >> 8) << 16 | selected_byte(in, selectors >> 12) << 24;
}

static inline uint64_t permute_in_mode(const Numbers *in, uint64_t mode)
{
    return permute(in, mode >> 16 * (in->c % 4));
}

static inline uint64_t reverse(const Numbers *in)
{
    uint64_t bits = __builtin_bswap64(in->a);
    bits = choose_bits(0x0F0F0F0F0F0F0F0F, bits >> 4, bits << 4);
    bits = choose_bits(0x3333333333333333, bits >> 2, bits << 2);
    return choose_bits(0x5555555555555555, bits >> 1, bits << 1) >> (64 - in->bits);
}

static inline uint64_t find_highest_bit(const Numbers *in)
{
    unsigned count = significant_bits(in->a & in->sign ? in->a ^ low_bits(in->bits) : in->a);
    return count && has_modifier(in->operation, MOD_SHIFTAMT) ? in->bits - count : count - 1;
}

static inline uint64_t find_nth_bit(Numbers *in)
{
    if (in->b >= 32)
        return undefined(in);
    int64_t left = sign_extended(in->c, 32);
    if (!left)
        return in->a >> in->b & 1 ? in->b : UINT32_MAX;
    int64_t step = left < 0 ? -1 : 1;
    for (uint64_t at = in->b; at < 32; at += step) {
        left -= in->a >> at & 1 ? step : 0;
        if (!left)
            return at;
    }
    return UINT32_MAX;
}
