//! Entry points for the fuzz targets, which the tests use too. Each may refuse its input, but must not panic or hang.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use base::{Code, Pos, Result, Secrecy};
use gotemplate::{Evaluator, Host, Limits, Map, Options, Origin, Syntax, Template, Templates, Value};

const PASSWORD: &str = "slate-heron";

static SYNTAX: LazyLock<Syntax> = LazyLock::new(|| Syntax::new(crate::functions()));

#[derive(Default)]
struct Counting(Cell<u8>);

impl Host for Counting {
    fn join(&self, a: Secrecy, _: Secrecy) -> Secrecy {
        a
    }

    fn now(&self) -> Result<Duration> {
        Ok(Duration::from_secs(1_700_000_000))
    }

    fn fill_random(&self, bytes: &mut [u8]) -> Result<()> {
        self.0.set(self.0.get().wrapping_add(1));
        bytes.fill(self.0.get());
        Ok(())
    }
}

/// A fault must be within the text.
pub fn parse(text: &[u8]) -> Result<Template> {
    Template::parse(text, Origin::From(Pos::from_bits(1)), &SYNTAX).inspect_err(|fault| {
        assert!((1..=text.len() + 1).contains(&(fault.pos.to_bits() as usize)), "{fault:?}");
    })
}

/// The output, with `*` for each secret byte. The template sees the secrets `.password` and `.pin`.
pub fn render_masked(text: &[u8], traces: bool) -> Result<Vec<u8>> {
    let (mut templates, host) = (Templates::default(), Counting::default());
    templates.add("", &parse(text)?);
    let secret = |value: Value| value.with_origin(Pos::from_bits(u32::MAX), Secrecy::from_index(0));
    let dot = Map::from_iter([("password", secret(PASSWORD.into())), ("pin", secret(4410.0.into()))]);
    let limits =
        Limits { steps: 1_000_000, total_bytes: 20 << 20, string_bytes: 1 << 20, depth: 300, ..Limits::default() };
    let options = Options { limits, traces, ..Options::default() };
    let mut rendered = Evaluator::new(&templates, &SYNTAX, &host, options).render("", &dot.into())?;
    assert!(rendered.spans.is_sorted_by(|a, b| a.end <= b.start));
    for span in rendered.spans.iter().filter(|span| span.secrecy.is_secret() || span.steering.is_secret()) {
        rendered.bytes[span.range()].fill(b'*');
    }
    Ok(rendered.bytes)
}

/// Tracing must not change the outcome, and the password must not show. Returns whether the text renders.
pub fn evaluate(text: &[u8]) -> bool {
    let [plain, traced] = [false, true].map(|traces| render_masked(text, traces));
    for outcome in [&plain, &traced] {
        let shown = outcome.as_ref().map_or_else(|fault| format!("{fault:?}").into_bytes(), Clone::clone);
        assert!(!base::holds(&shown, PASSWORD) || base::holds(text, "heron"));
    }
    match (&plain, &traced) {
        (Ok(plain), Ok(traced)) => assert_eq!(plain.len(), traced.len()),
        // Spans count against the limits.
        (Err(fault), Ok(_)) | (Ok(_), Err(fault)) => assert_eq!(fault.code, Code::Limit),
        (Err(_), Err(_)) => {}
    }
    plain.is_ok()
}
