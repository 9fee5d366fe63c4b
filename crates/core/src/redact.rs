//! Keeping hidden values out of AWS's errors and status reasons, which may quote them.

use crate::MASK;

/// Masking a shorter value would garble the text all over, and so give the value away.
const MIN_BYTES: usize = 3;

pub fn redact<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let mut secrets: Vec<&str> =
        secrets.into_iter().filter(|secret| secret.len() >= MIN_BYTES && text.contains(secret)).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_longer_of_two_nested_values_goes_whole_and_a_tiny_one_stays() {
        assert_eq!(super::redact("bad abc-def in 111", ["abc", "abc-def", "1"]), "bad **** in 111");
    }
}
