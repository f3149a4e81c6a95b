/// The first few kinds of line that a design has printed: each as it first was, and how often it has been
/// with those numbers in it or others.
#[derive(Default)]
pub struct Messages(pub Vec<(String, u64)>);

impl Messages {
    const MOST_KINDS: usize = 50;

    /// Counts `text`, as printed `count` times.
    pub fn add(&mut self, text: String, count: u64) {
        fn words(text: &str) -> impl Iterator<Item = &str> {
            let is_number =
                |word: &&str| word.bytes().all(|it| it.is_ascii_hexdigit()) || word.starts_with(char::is_numeric);
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(move |word| !is_number(word))
        }
        if let Some(known) = self.0.iter_mut().find(|known| words(&known.0).eq(words(&text))) {
            known.1 += count;
        } else if self.0.len() < Self::MOST_KINDS && !text.trim().is_empty() {
            self.0.push((text, count));
        }
    }
}
