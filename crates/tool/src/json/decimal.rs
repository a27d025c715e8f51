//! A JSON number of any size and precision.

use std::cmp::Ordering;

/// A double tells apart all numbers of this many digits, within its range.
const DOUBLE_DIGITS: usize = 15;
const DOUBLE_EXPONENT: i128 = 300;

/// Its value is ±0.`digits` × 10^`exponent`, so `1`, `1.0` and `10e-1` are equal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// 0 for zero.
    sign: i8,
    exponent: i128,
    /// With no zero at either end.
    digits: String,
}

impl Decimal {
    /// `None` for other JSON than a number, and for an exponent beyond 64 bits.
    pub fn parse(json: &str) -> Option<Self> {
        let (sign, unsigned) = json.strip_prefix('-').map_or((1, json), |rest| (-1, rest));
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit()) {
            return None;
        }
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        let exponent =
            i128::from(exponent.parse::<i64>().ok()?) + significant.len() as i128 - fraction.len() as i128;
        Some(match significant.trim_end_matches('0') {
            "" => Self::default(),
            digits => Self { sign, exponent, digits: digits.into() },
        })
    }

    /// Whether a double tells it from every other number for which this holds.
    pub fn is_short(&self) -> bool {
        self.digits.len() <= DOUBLE_DIGITS && self.exponent.abs() <= DOUBLE_EXPONENT
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_numbers_by_their_value_however_they_are_written() {
        let rising = [
            "-1e999",
            "-18446744073709551617",
            "-18446744073709551616 -1.8446744073709551616E+19",
            "-0.5",
            "0 -0 0.000 0e7",
            "1e-400",
            "0.1 1e-1 0.10000000000000000000",
            "0.10000000000000000001",
            "9",
            "10 1e1 10.0 0.010e3",
            "9007199254740992",
            "9007199254740993 9007199254740993.0",
            "1e999",
        ];
        let all = rising.iter().zip(0..).flat_map(|(same, rank)| same.split(' ').map(move |it| (it, rank)));
        for ((a, a_rank), (b, b_rank)) in all.clone().flat_map(|a| all.clone().map(move |b| (a, b))) {
            assert_eq!(
                Decimal::parse(a).unwrap().cmp(&Decimal::parse(b).unwrap()),
                i32::cmp(&a_rank, &b_rank),
                "{a} {b}"
            );
        }
        assert_eq!(
            ["true", "\"1\"", "", "1e99999999999999999999"].map(Decimal::parse),
            [None, None, None, None]
        );
    }
}
